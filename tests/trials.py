"""Small policies tried on a few records, with no JVM."""

import json

import pyarrow as pa

from matching.columns import RECORD, split_record_key, window_column
from matching.pipeline.in_memory import match_prepared, try_policy
from matching.policy.loading import parse_policy

EVERYONE = {"everyone": {"window": ["everyone"]}}


def policy_of(fields, rules, passes=None, folder=".", **sections):
    """Without `passes`, every record is in one window."""
    if passes is None:
        fields, passes = fields | {"everyone": "text"}, EVERYONE
    whole = {"version": 1, "record": {"id": "id"}, "fields": fields, "rules": rules}
    text = json.dumps(whole | {"passes": passes} | sections, indent=1, ensure_ascii=False)
    return parse_policy(text, folder=str(folder))


def table_of(**columns):
    """Records with the ids 1, 2, 3 and so on."""
    count = len(next(iter(columns.values())))
    ids = [str(number + 1) for number in range(count)]
    return pa.table({"id": ids, "everyone": ["x"] * count} | columns)


def points_rule(*compare, at=-1000, **keys):
    thresholds = [{"at": at, "action": "merge"}]
    return {"scoring": "points", "compare": compare, "thresholds": thresholds} | keys


def final_trial(policy, trial):
    """The final pass, whose one window is the cluster."""
    prepared = trial.prepared
    pivots = pa.array(trial.pivots[prepared[RECORD].to_pylist()].tolist())
    windowed = prepared.drop_columns(window_column(0)).append_column(window_column(0), pivots)
    return match_prepared(policy.plan().final, windowed)


def links_of(trial):
    return {
        (split_record_key(link["left"])[1], split_record_key(link["right"])[1]): link
        for link in trial.links.to_dict("records")
    }


def clusters_of(trial):
    members = trial.pivots.groupby(trial.pivots).groups.values()
    return sorted(sorted(split_record_key(key)[1] for key in keys) for keys in members)


def score_of(fields, rule, folder=".", **columns):
    """The score of two records, or None where they reach no threshold."""
    trial = try_policy(policy_of(fields, {"rule": rule}, folder=folder), table_of(**columns))
    return next(iter(trial.links["score"]), None)

"""Who meets whom within a window, and the layout of a table that is whole in memory.

Every pair of a window is compared, but for two cases. Very many identical records that match each
other are a crowd: the lowest stands for all, and the others link to it. A window that is still
over its limit is then compared as a sorted neighbourhood. `stage` lays the same out on an engine.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import RECORD, RECORD_SEPARATOR, window_column
from matching.policy.plan import Matching
from matching.scoring.batch import Batch
from matching.scoring.in_windows import LINKS, Linking
from matching.scoring.rules import MERGE
from matching.scoring.scores import best_of_rules

# More identical records than this in one window are a crowd.
LARGEST_CLIQUE = 100


@dataclass(frozen=True)
class LaidOut:
    """`rows` and `irregular` are as `WindowScorer` takes them; `crowd_links` has `LINKS`."""

    rows: pa.Table
    irregular: np.ndarray
    crowd_links: pa.Table


def neighbourhood_order(linking: Linking) -> list[str]:
    """The columns by which an oversized window is sorted: ascending, with blanks last."""
    return [*linking.value_columns, RECORD]


def matching_themselves(linking: Linking, leaders: pa.Table) -> pa.Table:
    """In: `pass` and the compared columns. Out: the rows that would merge with their own copy,
    with the rule, threshold and score by which they would.
    """
    rows = np.arange(len(leaders))
    runs = np.array([[n in own for n in range(len(linking.rules))] for own in linking.passes])
    allowed = runs[leaders["pass"].to_numpy()]
    rule, threshold, score = best_of_rules(linking.rules, Batch(leaders), rows, rows, allowed)
    merges = [
        reached >= 0 and linking.rules[number].thresholds[reached].action == MERGE
        for number, reached in zip(rule.tolist(), threshold.tolist(), strict=True)
    ]
    for name, values in (("rule", rule), ("threshold", threshold), ("score", score)):
        leaders = leaders.append_column(name, pa.array(values))
    return leaders.filter(pa.array(merges, pa.bool_()))


def lay_out_in_memory(matching: Matching, prepared: pa.Table) -> LaidOut:
    records, members = _memberships(matching, prepared)
    limits = np.array(matching.max_windows)
    sizes = _sizes(members)
    skipped = members["pass"].isin(matching.skipping) & (sizes > limits[members["pass"]])
    unsettled = members["window"][skipped]
    members = members[(sizes > 1) & ~skipped]

    followers, crowd_links = _crowds(matching, prepared, members[_sizes(members) > LARGEST_CLIQUE])
    crowded = members["window"][followers]
    members = members.drop(followers)
    oversized = _sizes(members) > limits[members["pass"]]
    order = np.zeros(len(records), np.int64)
    if oversized.any():
        by = [(name, "ascending") for name in neighbourhood_order(matching.linking)]
        order = np.argsort(pc.sort_indices(records, by).to_numpy())

    members = members.assign(
        unit=members["window"],
        order=order[members["row"]],
        neighbourhood=oversized,
        fresh=True,
        probes=True,
        copies=1,
    ).sort_values(["unit", "order"])
    irregular = pd.concat([unsettled, crowded, members["window"][members["neighbourhood"]]])
    rows = records.take(members.pop("row").to_numpy())
    for name in members:
        rows = rows.append_column(name, pa.array(members[name]))
    return LaidOut(rows, irregular.unique(), crowd_links)


def _memberships(matching: Matching, prepared: pa.Table) -> tuple[pa.Table, pd.DataFrame]:
    """The records with their windows' numbers; and row, window and pass for each membership."""
    records = prepared.select([RECORD, *matching.linking.columns])
    placed, first = [], 0
    for position in range(len(matching.pass_names)):
        keys = prepared[window_column(position)].combine_chunks()
        several = pa.types.is_list(keys.type)
        encoded = (keys.flatten() if several else keys).dictionary_encode()
        numbers = column = pc.add(encoded.indices.cast(pa.int64()), first)
        first += len(encoded.dictionary)
        if several:
            column = pa.ListArray.from_arrays(pc.subtract(keys.offsets, keys.offsets[0]), numbers)
        records = records.append_column(window_column(position), column)
        rows = pc.list_parent_indices(keys) if several else np.arange(len(keys))
        own = pa.table({"row": rows, "window": numbers}).drop_null().to_pandas()
        placed.append(own.assign(**{"pass": position}))
    return records, pd.concat(placed, ignore_index=True)


def _sizes(members: pd.DataFrame) -> np.ndarray:
    windows = members["window"].to_numpy()
    return np.bincount(windows)[windows]


def _crowds(
    matching: Matching, prepared: pa.Table, members: pd.DataFrame
) -> tuple[pd.Index, pa.Table]:
    """The memberships that leave their window to a crowd's leader, and their links to it."""
    if members.empty:
        return members.index, LINKS.empty_table()
    keys = prepared[RECORD].combine_chunks()
    telling = [prepared[name].combine_chunks() for name in matching.identifying_columns]
    if matching.refinement.duplicate_free:
        telling.append(pc.list_element(pc.split_pattern(keys, RECORD_SEPARATOR), 0))
    codes = [one.dictionary_encode().indices.fill_null(-1).to_numpy() for one in telling]
    signatures = np.unique(np.column_stack(codes), axis=0, return_inverse=True)[1].ravel()
    ranks = np.argsort(pc.sort_indices(keys).to_numpy())
    rows = members["row"]
    signed = members.assign(signature=signatures[rows], rank=ranks[rows]).sort_values("rank")
    identical = signed.groupby(["window", "signature"])["row"]
    crowds = signed.assign(leader=identical.transform("first"))
    crowds = crowds[identical.transform("size") > LARGEST_CLIQUE]

    leading = crowds[crowds["row"] == crowds["leader"]]
    if leading.empty:
        return leading.index, LINKS.empty_table()
    leaders = prepared.select(matching.linking.columns).take(leading["row"].to_numpy())
    names = ["window", "leader", "pass"]
    for name in names:
        leaders = leaders.append_column(name, pa.array(leading[name]))
    standing = matching_themselves(matching.linking, leaders).select([*names, *LINKS.names[3:]])
    followers = crowds[crowds["row"] != crowds["leader"]].join(
        standing.to_pandas().set_index(names), names, "inner"
    )
    ends = [keys.take(followers[name].to_numpy()) for name in ("leader", "row")]
    scores = [pa.array(followers[name]) for name in LINKS.names[2:]]
    return followers.index, pa.table([*ends, *scores], LINKS.names).cast(LINKS)

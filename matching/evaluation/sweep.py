"""What the clusters of some prepared records would be at other merge thresholds. No JVM."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from matching.clusters.refinement import Refinement, refine
from matching.columns import RECORD
from matching.evaluation.grading import pairwise_accuracy
from matching.pipeline.in_memory import link_prepared
from matching.scoring.rules import MERGE, NEAR, NOTIFY, Rule, Threshold
from matching.windows.passes import Matching

_STEPS_EACH_WAY = 4
_LINKS = pa.schema(
    [*((name, pa.string()) for name in ("left", "right", "rule", "action")), ("score", "float64")]
)


@dataclass(frozen=True)
class SweepPoint:
    """Pairwise figures if this rule merged from `threshold`, and all else stayed as it is."""

    rule: str
    threshold: float
    current: bool
    precision: float
    recall: float
    f1: float


class Relinked:
    """One rule's links down to a `lowest` threshold, to be clustered at any higher one."""

    def __init__(self, matching: Matching, rule: Rule, prepared: pa.Table, lowest: float) -> None:
        self._refinement, self._rule, self._prepared = matching.refinement, rule, prepared
        profile = matching.refinement.profile
        is_own = profile and profile.rule.name == rule.name
        self._margin = profile.merge_at - profile.plausible_at if profile and is_own else 0
        self._links = link_prepared(_lowered(matching, rule, lowest - self._margin), prepared)[0]

    def pivots(self, at: float) -> pd.Series:
        """Each record's pivot, by record key, if the rule merged from `at`."""
        links = self._links
        kept = links[(links["action"] != NOTIFY) | (links["score"] >= at - self._margin)]
        reached = (kept["action"] == NOTIFY) & (kept["score"] >= at)
        kept = kept.assign(action=kept["action"].mask(reached, MERGE))
        table = pa.Table.from_pandas(kept, _LINKS, preserve_index=False)
        members = refine(_moved(self._refinement, self._rule, at), self._prepared, table)[0]
        return members.to_pandas().set_index("record")["pivot"]


def sweep(matching: Matching, prepared: pa.Table, entities: np.ndarray) -> list[SweepPoint]:
    """`entities` has each record's, or None. Each rule that merges is swept in its turn."""
    known = pd.Series(entities, prepared[RECORD].to_pylist())
    used = sorted({number for rules in matching.linking.passes for number in rules})
    rules = [matching.linking.rules[number] for number in used]
    return [point for rule in rules for point in _sweep_rule(matching, rule, prepared, known)]


def _sweep_rule(
    matching: Matching, rule: Rule, prepared: pa.Table, known: pd.Series
) -> list[SweepPoint]:
    now = min((one.at for one in rule.thresholds if one.action == MERGE), default=None)
    if now is None:
        return []
    thresholds, points = _thresholds(rule, now), []
    relinked = Relinked(matching, rule, prepared, thresholds[0])
    for at in thresholds:
        pivots = relinked.pivots(at)
        found = pairwise_accuracy(pivots.to_numpy(), known[pivots.index].to_numpy())
        points.append(SweepPoint(rule.name, at, at == now, found.precision, found.recall, found.f1))
    return points


def _thresholds(rule: Rule, now: float) -> list[float]:
    """Round steps of about a fortieth of the rule's points."""
    most = sum(one.most_points for one in rule.comparisons)
    step = max(1, round(most / 40)) if most > 2 else 0.05
    around = (now + step * count for count in range(-_STEPS_EACH_WAY, _STEPS_EACH_WAY + 1))
    return [at for at in around if at == now or min(now, 0) < at <= max(most, now)]


def _lowered(matching: Matching, swept: Rule, lowest: float) -> Matching:
    """The swept rule alone notifies, so that its links outrank all but other rules' merges."""

    def thresholds(rule: Rule) -> tuple[Threshold, ...]:
        if rule is swept:
            return (Threshold(NOTIFY, lowest, NOTIFY),)
        return tuple(
            one if one.action == MERGE else replace(one, action=NEAR) for one in rule.thresholds
        )

    rules = tuple(replace(rule, thresholds=thresholds(rule)) for rule in matching.linking.rules)
    return replace(matching, linking=replace(matching.linking, rules=rules))


def _moved(refinement: Refinement, rule: Rule, at: float) -> Refinement:
    profile = refinement.profile
    if not profile or profile.rule.name != rule.name:
        return refinement
    plausible_at = profile.plausible_at + at - profile.merge_at
    return replace(refinement, profile=replace(profile, merge_at=at, plausible_at=plausible_at))

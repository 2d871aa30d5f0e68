"""A draft tried on a sample in memory, by the pipeline's kernels."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd
import pyarrow as pa

from matching.columns import RECORD, split_record_key
from matching.errors import MatchlakeError
from matching.outputs.explanation import Explanation, explain_pair, link_of
from matching.pipeline.in_memory import link_prepared, match_prepared
from matching.policy.loading import Policy
from matching.report.contributions import margins, spanning_links
from matching.scoring.rules import CUT, MERGE, NEAR, NOTIFY, Rule, Threshold
from matching.windows.passes import Matching

# Pairs this far under a rule's lowest threshold, as a share of its full points, are shown too.
_NEAR_SHARE = 0.15
_OUTCOMES_KEPT = 8


@dataclass(frozen=True)
class DraftOutcome:
    """`links` has the columns of a trial's, near misses included; `pivots` is by record key.

    `pairs` has the number that each pass scored.
    """

    links: pd.DataFrame
    pivots: pd.Series
    pairs: dict[str, int]
    rules: tuple[Rule, ...]

    @cached_property
    def merges(self) -> pd.DataFrame:
        return self.links[self.links["action"] == MERGE]

    @cached_property
    def apart(self) -> pd.DataFrame:
        """The links whose records ended in different clusters."""
        left, right = (self.links[end].map(self.pivots) for end in ("left", "right"))
        return self.links[left != right]

    @cached_property
    def sizes(self) -> pd.Series:
        """The size of each record's cluster."""
        return self.pivots.map(self.pivots.value_counts())

    @cached_property
    def needed(self) -> pd.DataFrame:
        """The strongest links that hold the clusters together, with their `margin` and `pivot`."""
        links = self.merges
        margin = margins(self.rules, links["rule"].to_numpy(), links["score"].to_numpy(float))
        links = links.assign(margin=margin, pivot=links["left"].map(self.pivots))
        if links.empty:
            return links
        return links.iloc[
            spanning_links(links["left"].to_numpy(), links["right"].to_numpy(), margin)
        ]

    @cached_property
    def to_review(self) -> pd.DataFrame:
        return self.apart[self.apart["action"].isin([NOTIFY, CUT])]

    @property
    def figures(self) -> dict[str, float | None]:
        sizes = self.pivots[self.sizes > 1].value_counts()
        return {
            "records": len(self.pivots),
            "matched": int(sizes.sum()),
            "unmatched": int(len(self.pivots) - sizes.sum()),
            "clusters": len(sizes),
            "mean": round(float(sizes.mean()), 2) if len(sizes) else None,
            "least": int(sizes.min()) if len(sizes) else None,
            "greatest": int(sizes.max()) if len(sizes) else None,
            "review": len(self.to_review),
            "pairs": sum(self.pairs.values()),
        }


class TuningSample:
    """Records as the pipeline prepared them, so with the frequencies of the whole data."""

    def __init__(self, policy: Policy, records: pa.Table, population: int) -> None:
        self.records = records.sort_by(RECORD).combine_chunks()
        self.population = population
        self._policy = policy
        self._positions = {key: n for n, key in enumerate(self.records[RECORD].to_pylist())}
        self._outcomes: dict[tuple[str, str | None], DraftOutcome] = {}

    def fits(self, policy: Policy) -> bool:
        return can_reuse(self._policy, self.records.schema.names, policy)

    def rows(self, keys: list[str]) -> pa.Table:
        if missing := [key for key in keys if key not in self._positions]:
            raise MatchlakeError(f'"{split_record_key(missing[0])[1]}" is not in the sample.')
        return self.records.take(pa.array([self._positions[key] for key in keys], pa.int64()))

    def outcome(self, policy: Policy, only: str | None) -> DraftOutcome:
        """Of all rules, or of one alone."""
        key = (policy.fingerprint, only)
        found = self._outcomes.pop(key, None) or self._try(policy, only)
        self._outcomes = dict(list(self._outcomes.items())[-_OUTCOMES_KEPT:]) | {key: found}
        return found

    def explain(self, policy: Policy, only: str | None, left: str, right: str) -> Explanation:
        pair, outcome = self.rows([left, right]), self.outcome(policy, only)
        links, pivots = outcome.links, outcome.pivots
        nearby = links["left"].map(pivots).isin(pivots[[left, right]]) & (links["action"] != NEAR)
        found = [link_of(row) for row in links[nearby].to_dict("records")]
        plan = policy.plan()
        plan = replace(plan, main=_alone(plan.main, only)) if only else plan
        together = bool(pivots[left] == pivots[right])
        explanation = explain_pair(policy, plan, pair, together, found)
        shown = tuple(rule for rule in explanation.rules if only in (None, rule.rule))
        return replace(explanation, rules=shown)

    def _try(self, policy: Policy, only: str | None) -> DraftOutcome:
        matching = policy.plan().main
        matching = _alone(matching, only) if only else matching
        linking = replace(matching.linking, rules=tuple(map(_with_near, matching.linking.rules)))
        wider = replace(matching, linking=linking)
        # Another rule's near miss could displace a link that clustering by profile reads.
        twice = matching.refinement.profile and len(linking.used_rules) > 1
        trial = match_prepared(matching if twice else wider, self.records)
        links = trial.links
        if twice and len(near := link_prepared(wider, self.records)[0]):
            links = pd.concat([links, near]).drop_duplicates(["left", "right"], ignore_index=True)
        return DraftOutcome(links, trial.pivots, trial.pairs, matching.linking.rules)


def can_reuse(prepared_by: Policy, columns: list[str], policy: Policy) -> bool:
    """Whether records that one policy prepared hold all that another needs."""
    plan = policy.plan()
    needed = {name for rule in plan.rules for name in rule.columns} | {
        *plan.main.refinement.columns
    }
    return _mapping(prepared_by) == _mapping(policy) and needed <= set(columns)


def _mapping(policy: Policy) -> object:
    settings = policy.settings
    windows = [one.window for one in settings.passes.values()]
    return settings.record, settings.sources, settings.fields, windows


def _alone(matching: Matching, rule: str) -> Matching:
    """One rule in the passes that run it; a rule that none runs is tried in all."""
    linking, refinement = matching.linking, matching.refinement
    number = [one.name for one in linking.rules].index(rule)
    unused = not any(number in own for own in linking.passes)
    passes = tuple((number,) if unused or number in own else () for own in linking.passes)
    if refinement.profile and refinement.profile.rule.name != rule:
        refinement = replace(refinement, profile=None)
    return replace(matching, linking=replace(linking, passes=passes), refinement=refinement)


def _with_near(rule: Rule) -> Rule:
    lowest = rule.thresholds[0]
    if lowest.action == NEAR:
        return rule
    reach = _NEAR_SHARE * sum(comparison.most_points for comparison in rule.comparisons)
    return replace(rule, thresholds=(Threshold(NEAR, lowest.at - reach, NEAR), *rule.thresholds))

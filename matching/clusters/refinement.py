"""From whole components to clusters: profile clustering, then guards and decisions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.clusters.average_link import average_joins
from matching.clusters.graph import lowest_member
from matching.clusters.guards import Constraints, rebuild
from matching.clusters.profile_clustering import profile_joins
from matching.columns import RECORD, RECORD_SEPARATOR
from matching.scoring.batch import Batch
from matching.scoring.rules import CUT, MERGE, Rule
from matching.scoring.scores import Scorer

# Stand for stewards' decisions among the links of a component.
TOGETHER = "together"
APART = "apart"
PROFILE = "profile"
AVERAGE = "average"


@dataclass(frozen=True)
class ProfileRule:
    """How whole clusters are compared: by their profiles, or by the average of their pairs."""

    rule: Rule
    merge_at: float
    plausible_at: float
    method: str = PROFILE


@dataclass(frozen=True)
class Refinement:
    """`conflicts` maps a field's label to its column. `most_links` is of one component."""

    conflicts: Mapping[str, str]
    duplicate_free: tuple[str, ...]
    max_size: int | None
    profile: ProfileRule | None
    most_links: int

    @property
    def is_needed(self) -> bool:
        return bool(self.conflicts or self.duplicate_free or self.max_size or self.profile)

    @property
    def columns(self) -> list[str]:
        compared = self.profile.rule.columns if self.profile else []
        return list(dict.fromkeys([*self.conflicts.values(), *compared]))

    def can_join(self, links: pa.Table) -> np.ndarray:
        """Which scored links clustering considers."""
        found = links["action"].to_numpy() == MERGE
        if self.profile:
            own = links["rule"].to_numpy() == self.profile.rule.name
            found |= own & (links["score"].to_numpy() >= self.profile.plausible_at)
        return np.asarray(found)


def refine(refinement: Refinement, members: pa.Table, links: pa.Table) -> tuple[pa.Table, pa.Table]:
    """In: the records of whole components; their links (left, right, rule, score, action).

    Out: record and pivot; and the links whose action changed (left, right, action, reason).
    """
    batch = Batch(members.sort_by(RECORD))
    records = batch.column(RECORD)
    left, right = (pc.index_in(links[end], records).to_numpy() for end in ("left", "right"))
    pivots, changed, actions, reasons = refine_rows(refinement, batch, links, left, right)
    changes = links.select(["left", "right"]).filter(changed)
    changes = changes.append_column("action", _texts(actions[changed]))
    changes = changes.append_column("reason", _texts(reasons[changed]))
    return pa.table({"record": records, "pivot": records.take(pivots)}), changes


def refine_rows(
    refinement: Refinement, batch: Batch, links: pa.Table, left: np.ndarray, right: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """As `refine`, for links between the rows of a batch whose components are each in key order.

    Out: each row's pivot; and for each link whether its action changed, to what, and why.
    """
    action = links["action"].to_numpy(zero_copy_only=False)
    together, scored_merge = action == TOGETHER, action == MERGE
    joining = together | scored_merge
    if refinement.profile:
        joining = together | _profile_links(refinement.profile, batch, links, left, right)

    apart = np.column_stack([left, right])[action == APART]
    chosen = np.flatnonzero(joining)
    strength = np.where(together, np.inf, links["score"].to_numpy(zero_copy_only=False))
    constraints = _constraints(refinement, batch, apart)
    pivots, refused = rebuild(constraints, left[chosen], right[chosen], strength[chosen])

    reasons = np.full(
        len(left), refinement.profile.method if refinement.profile else PROFILE, object
    )
    reasons[chosen[list(refused)]] = list(refused.values())
    joined = pivots[left] == pivots[right]
    changed = np.where(joined, joining & ~scored_merge & ~together, joining | scored_merge)
    return pivots, changed, np.where(joined, MERGE, CUT), reasons


def _profile_links(
    profile: ProfileRule, batch: Batch, links: pa.Table, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """Marks the links that hold profile clusters together, and other rules' merges."""
    action = links["action"].to_numpy(zero_copy_only=False)
    own = links["rule"].to_numpy(zero_copy_only=False) == profile.rule.name
    plausible = np.flatnonzero(own)
    plausible = plausible[np.lexsort((right[plausible], left[plausible]))]
    scorer, ends = Scorer(profile.rule, batch), (left[plausible], right[plausible])
    if profile.method == AVERAGE:
        scores = links["score"].to_numpy(zero_copy_only=False)[plausible]
        one, other, _ = average_joins(scorer.scores, *ends, scores, profile.merge_at)
    else:
        one, other, _ = profile_joins(scorer, *ends, profile.merge_at)
    count = np.int64(len(batch))
    carriers = np.minimum(one, other) * count + np.maximum(one, other)
    pivots = lowest_member(len(batch), one, other)
    inside = ~own | (pivots[left] == pivots[right])
    return (own & np.isin(left * count + right, carriers)) | ((action == MERGE) & inside)


def _constraints(refinement: Refinement, batch: Batch, apart: np.ndarray) -> Constraints:
    sources = np.full(len(batch), -1)
    if refinement.duplicate_free:
        split = pc.split_pattern(batch.column(RECORD), RECORD_SEPARATOR, max_splits=1)
        found = pc.index_in(pc.list_element(split, 0), pa.array(refinement.duplicate_free))
        sources = found.fill_null(-1).to_numpy()
    conflicts = {
        label: batch.vocabulary(column).codes[0] for label, column in refinement.conflicts.items()
    }
    return Constraints(conflicts, sources, refinement.max_size, apart)


def _texts(values: np.ndarray) -> pa.Array:
    return pa.array(values.tolist(), pa.string())

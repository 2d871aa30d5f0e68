"""From whole components to clusters: profile clustering, guards and decisions, and ambiguity."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.clusters import rounds
from matching.clusters.ambiguity import AMBIGUOUS, Links, ambiguous_links
from matching.clusters.average_link import average_scores, joins_with_few_copies
from matching.clusters.graph import lowest_member
from matching.clusters.guards import Constraints, rebuild
from matching.clusters.profile_clustering import profile_joins, profile_scores
from matching.columns import RECORD, RECORD_SEPARATOR
from matching.fields.text import as_mask
from matching.scoring.batch import Batch
from matching.scoring.rules import CUT, MERGE, Rule
from matching.scoring.scores import Scorer

# Stand for stewards' decisions among the links of a component.
TOGETHER = "together"
APART = "apart"
PROFILE = "profile"
AVERAGE = "average"
# Setting an ambiguous record apart can show up another, so clusters are checked again.
MAX_ROUNDS = 8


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
    lead: float = 0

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

    Out: each record, its pivot, its cluster's size and its row among the `members`; and the links
    whose action changed (left, right, action, reason).
    """
    order = pc.sort_indices(members[RECORD].combine_chunks())
    batch = Batch(members.select([RECORD, *refinement.columns]).take(order))
    records = batch.column(RECORD)
    left, right = (pc.index_in(links[end], records).to_numpy() for end in ("left", "right"))
    pivots, changed, actions, reasons = refine_rows(refinement, batch, links, left, right)
    changes = links.select(["left", "right"]).filter(changed)
    changes = changes.append_column("action", _texts(actions[changed]))
    changes = changes.append_column("reason", _texts(reasons[changed]))
    placed = {"pivot": records.take(pivots), "size": np.bincount(pivots)[pivots], "row": order}
    return pa.table({"record": records, **placed}), changes


def refine_rows(
    refinement: Refinement, batch: Batch, links: pa.Table, left: np.ndarray, right: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """As `refine`, for links between the rows of a batch whose components are each in key order.

    Out: each row's pivot; and for each link whether its action changed, to what, and why.
    """
    score, profile = links["score"].to_numpy(zero_copy_only=False), refinement.profile
    together, apart, scored_merge = (_are(links["action"], one) for one in (TOGETHER, APART, MERGE))
    is_own = _are(links["rule"], profile.rule.name) if profile else np.zeros(len(left), bool)
    constraints = _constraints(refinement, batch, np.column_stack([left, right])[apart])
    pivots, cut = np.arange(len(batch)), np.zeros(len(left), bool)
    merges = together | (scored_merge & constraints.admits(pivots, left, right))
    edges = Links(left, right, np.where(together, np.inf, score), together | scored_merge, cut)
    scorer = _ClusterScorer(profile, batch)

    joining, reasons = np.zeros(len(left), bool), np.empty(len(left), object)
    # A profile knows nothing of stewards, and might put a torn record with the other candidate.
    is_last = together & bool(profile)
    considered, redone = (edges.merges | is_own) & ~is_last, np.ones(len(batch), bool)
    is_judged = refinement.is_needed & ~_within_crowds(refinement, batch, constraints, edges)
    for rounds_left in reversed(range(MAX_ROUNDS)):
        is_inside = redone[left] & redone[right]
        joining[is_inside], reasons[is_inside] = False, profile.method if profile else PROFILE
        (live,) = np.nonzero(considered & is_inside & ~cut)
        joining[live] = together[live] | scorer.joining(edges[live], is_own[live])
        chosen = live[joining[live]]
        found, refused = rebuild(constraints, left[chosen], right[chosen], edges.score[chosen])
        pivots[redone], reasons[chosen[list(refused)]] = found[redone], list(refused.values())
        if not rounds_left:
            break
        (judged,) = np.nonzero(considered & is_judged)
        doubted = ambiguous_links(
            replace(edges, merges=merges)[judged], pivots, constraints, scorer.fits, refinement.lead
        )
        newly = judged[doubted & ~cut[judged]]
        cut[newly] = True
        # Only the clusters that lose a link are made again: a component can be vast.
        redone = np.isin(pivots, pivots[left[newly[pivots[left[newly]] == pivots[right[newly]]]]])
        if not redone.any():
            break

    if is_last.any():
        (chosen,) = np.nonzero(is_last | (joining & (pivots[left] == pivots[right])))
        pivots, refused = rebuild(constraints, left[chosen], right[chosen], edges.score[chosen])
        reasons[chosen[list(refused)]] = list(refused.values())
    reasons[cut & merges] = AMBIGUOUS
    joined = pivots[left] == pivots[right]
    changed = np.where(joined, joining & ~scored_merge & ~together, joining | scored_merge)
    return pivots, changed, np.where(joined, MERGE, CUT), reasons


class _ClusterScorer:
    """The clustering method. With no profile, every merge link joins."""

    def __init__(self, profile: ProfileRule | None, batch: Batch) -> None:
        self._profile, self._batch = profile, batch

    def joining(self, links: Links, own: np.ndarray) -> np.ndarray:
        """Marks the links that hold the profile rule's clusters together, and others' merges."""
        if not (profile := self._profile):
            return links.merges
        left, right, count = links.left, links.right, np.int64(len(self._batch))
        is_settled = np.zeros(len(left), bool)
        # Blanks that are skipped rescale a link's score, but not a profile's.
        if not profile.rule.skips_blanks:
            is_settled[own] = _in_cliques(links[own], int(count), profile.merge_at)
        plausible = np.flatnonzero(own & ~is_settled)
        plausible = plausible[np.argsort(left[plausible] * count + right[plausible])]
        one, other = self._joins(profile, links[plausible])
        carriers = np.minimum(one, other) * count + np.maximum(one, other)
        pivots = lowest_member(int(count), one, other)
        inside = ~own | is_settled | (pivots[left] == pivots[right])
        is_carrier = np.zeros(len(left), bool)
        is_carrier[plausible] = np.isin(left[plausible] * count + right[plausible], carriers)
        return is_carrier | (links.merges & inside)

    def _joins(self, profile: ProfileRule, links: Links) -> tuple[np.ndarray, np.ndarray]:
        if not len(links.left):
            return links.left, links.right
        rows, places = np.unique([links.left, links.right], return_inverse=True)
        scorer, (left, right) = Scorer(profile.rule, self._batch.take(rows)), places.reshape(2, -1)
        if profile.method == AVERAGE:
            codes = scorer.codes(np.arange(len(rows)))
            one, other = joins_with_few_copies(
                scorer.scores, left, right, links.score, profile.merge_at, codes
            )
        else:
            one, other, _ = profile_joins(scorer, left, right, profile.merge_at)
        return rows[one], rows[other]

    def fits(self, pivots: np.ndarray, rows: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """Whether each row, alone, scores a merge with the cluster of a pivot."""
        if not (self._profile and len(rows)):
            return np.ones(len(rows), bool)
        # After the clusters' members comes a copy of each row, as a cluster of its own.
        (members,) = np.isin(pivots, clusters).nonzero()
        copies = len(members) + np.arange(len(rows))
        cluster = np.r_[members.searchsorted(pivots[members]), copies]
        scorer = Scorer(self._profile.rule, self._batch.take(np.r_[members, rows]))
        ends = members.searchsorted(clusters), copies
        if self._profile.method == AVERAGE:
            scores = average_scores(scorer.scores, *ends, cluster)
        else:
            scores = profile_scores(scorer, *ends, cluster)
        return scores >= self._profile.merge_at - rounds.TOLERANCE


def _in_cliques(links: Links, count: int, merge_at: float) -> np.ndarray:
    """Marks the components in which every pair merges, as most do. They need no scoring, since
    clusters never score under their worst pair.
    """
    component = lowest_member(count, links.left, links.right)
    size, of_link = np.bincount(component), component[links.left]
    merging = np.bincount(of_link, links.merges & (links.score >= merge_at), len(size))
    return np.asarray((merging == size * (size - 1) // 2)[of_link])


def _within_crowds(
    refinement: Refinement, batch: Batch, constraints: Constraints, links: Links
) -> np.ndarray:
    """Marks the links from a record to its many identical copies, which cannot be ambiguous."""
    leads = np.bincount(links.left, minlength=len(batch)) >= rounds.MAX_CLIQUE
    found = leads[links.left]
    if found.any():
        values = (batch.vocabulary(column).codes[0] for column in refinement.columns)
        for codes in (constraints.sources, *values):
            found &= codes[links.left] == codes[links.right]
    return found


def _constraints(refinement: Refinement, batch: Batch, apart: np.ndarray) -> Constraints:
    sources = np.full(len(batch), -1)
    if refinement.duplicate_free:
        split = pc.split_pattern(batch.column(RECORD), RECORD_SEPARATOR, max_splits=1)
        found = pc.index_in(pc.list_element(split, 0), pa.array(refinement.duplicate_free))
        sources = found.fill_null(-1).to_numpy()
    conflicts = {
        label: batch.vocabulary(column).single_codes
        for label, column in refinement.conflicts.items()
    }
    return Constraints(conflicts, sources, refinement.max_size, apart)


def _are(texts: pa.ChunkedArray, text: str) -> np.ndarray:
    return as_mask(pc.equal(texts, pa.scalar(text, pa.string())))


def _texts(values: np.ndarray) -> pa.Array:
    return pa.array(values.tolist(), pa.string())

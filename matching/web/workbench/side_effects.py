"""What decisions do to records that they do not name, worked out by the run's own kernel."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import pyarrow as pa
from scipy.cluster.hierarchy import DisjointSet

from matching.clusters.ambiguity import AMBIGUOUS
from matching.clusters.decisions import Decision, decided_pairs, standing_overrides
from matching.clusters.refinement import TOGETHER, refine
from matching.columns import RECORD, record_key
from matching.scoring.rules import MERGE
from matching.web.workbench.open_run import OpenRun, Pair, PlannedMerges

_LINKS = pa.schema(
    [(name, pa.string()) for name in ("left", "right", "action", "rule")]
    + [("score", pa.float64())]
)


def parting_warning(
    opened: OpenRun, history: Sequence[Decision], new: Sequence[Decision], leaving: Collection[str]
) -> str | None:
    """Names what the new decisions part, apart from the records `leaving` their cluster.

    To merge A with B and reject B with C parts A from C, however sure their link is.
    """
    named = {record for one in new for record in one.records}
    if not (nearby := _Nearby(opened, [*history, *new], named)).can_part:
        return None
    before, after = nearby.pivots(history), nearby.pivots([*history, *new])
    places = opened.places(before)
    parts: dict[object, dict[str, str]] = defaultdict(dict)
    for record, pivot in before.items():
        parts[places[record].key, pivot, record in leaving].setdefault(after[record], record)
    parted = [list(own.values()) for own in parts.values() if len(own) > 1]
    words = []
    if parted:
        one, other = map(opened.describe, parted[0][:2])
        more = sum(len(own) - 1 for own in parted) - 1
        cause = (
            "no other record links them" if leaving else "of the decisions and guards that stand"
        )
        words += [
            f"This also parts {one} from {other}, which are in one cluster now, because {cause}."
        ]
        words += [f"It parts {more:,} more in the same way."] * bool(more)
    words += [
        f"The override of {one.column} (decision {one.number}) leaves with "
        f"{opened.describe(one.left)}."
        for one in standing_overrides(history)
        if one.left and one.left in leaving
    ]
    return " ".join(words) or None


def rivals(opened: OpenRun, pair: Pair) -> list[str]:
    """A record of each other cluster that one of the pair's clusters fits as well as the other."""
    own = {place.key for place in opened.places(pair).values()}
    queued = [one for one in opened.browser.queued_with(list(own)) if one["reason"] == AMBIGUOUS]
    ends = {one[f"{end}_key"]: one[end] for one in reversed(queued) for end in ("left", "right")}
    return sorted(record for key, record in ends.items() if key not in own)


def joining_warning(opened: OpenRun, history: Sequence[Decision], pair: Pair) -> str | None:
    """To merge J Lee with both John Lee and Jane Lee makes one customer of the two."""
    joined = PlannedMerges(opened, history).keys_with(pair)
    for rival in rivals(opened, pair):
        if opened.place(rival).key in joined:
            return (
                f"This also joins {opened.describe(rival)} with both records, through a merge that "
                "waits for the next run. The last run could not tell which belong together."
            )
    return None


def coming_parts(opened: OpenRun, history: Sequence[Decision], record: str) -> list[list[str]]:
    """The parts of a record's cluster, the largest first, if waiting decisions will split it."""
    is_waiting = any(map(opened.is_pending, history[-1:]))
    if not (is_waiting and (nearby := _Nearby(opened, history, [record])).can_part):
        return []
    pivots, key = nearby.pivots(history), opened.place(record).key
    parts = defaultdict(list)
    for member, place in opened.places(pivots).items():
        if place.key == key:
            parts[pivots[member]].append(member)
    return sorted(parts.values(), key=len, reverse=True) if len(parts) > 1 else []


class _Nearby:
    """The clusters of some records, and all that stewards have merged with those."""

    def __init__(
        self, opened: OpenRun, history: Sequence[Decision], records: Collection[str]
    ) -> None:
        pairs = decided_pairs(history)
        places = opened.places({*records, *(end for one in pairs for end in one[:2])})
        joined, apart = DisjointSet(place.key for place in places.values()), []
        for left, right, action in pairs:
            if left in places and right in places:
                ends = places[left].key, places[right].key
                if action == TOGETHER:
                    joined.merge(*ends)
                else:
                    apart.append(ends)
        groups = [joined.subset(places[record].key) for record in records]
        keys = set().union(*groups)
        self._browser, self._keys = opened.browser, sorted(keys)
        self._refinement = replace(opened.browser.snapshot.plan.main.refinement, profile=None)
        is_guarded = self._refinement.is_needed and any(len(group) > 1 for group in groups)
        self.can_part = is_guarded or any(
            one[0] in keys and joined.connected(*one) for one in apart
        )

    def pivots(self, history: Sequence[Decision]) -> dict[str, str]:
        """Each record's pivot, once a run has obeyed these decisions."""
        members = self._browser.members_of(self._keys)
        inside = set(members[RECORD].to_pylist())
        links: list[tuple[object, ...]] = [
            (record_key(*one.left), record_key(*one.right), MERGE, one.rule, one.score)
            for one in self._browser.cluster_links(self._keys)
            if one.action == MERGE and one.score is not None
        ]
        links += [(*one, None, None) for one in decided_pairs(history)]
        own = [dict(zip(_LINKS.names, row, strict=True)) for row in links if {*row[:2]} <= inside]
        found = refine(self._refinement, members, pa.Table.from_pylist(own, _LINKS))[0]
        return dict(zip(found["record"].to_pylist(), found["pivot"].to_pylist(), strict=True))

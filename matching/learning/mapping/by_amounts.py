"""Columns of amounts that are close in rows that look alike, as two shops' prices are."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from matching.learning.mapping.overlap import Overlap
from matching.learning.mapping.own_columns import OwnColumn
from matching.learning.mapping.shared_columns import SharedColumn

# The median gap of fewer pairs may be small by luck.
_ENOUGH_FILLED_PAIRS = 12
# Half of the lookalikes' amounts differ by no more than this share of the larger one.
_MAX_GAP = 0.2
# Those of strangers differ this many times as much, or the closeness says nothing.
_TIMES_BY_CHANCE = 3


def add_by_amounts(
    found: list[SharedColumn], sources: Mapping[str, Sequence[OwnColumn]], overlap: Overlap
) -> list[SharedColumn]:
    columns = [one for own in sources.values() for one in own if one.amounts is not None]
    gaps = {
        (one, other): gap
        for one, other in combinations(columns, 2)
        if one.source != other.source and (gap := _gap(one, other, overlap)) is not None
    }
    found = list(found)
    for pair in sorted(gaps, key=gaps.__getitem__):
        free = [one for one in pair if not any(one in shared.columns for shared in found)]
        if len(free) == len(pair):
            found.append(SharedColumn({one.source: (one,) for one in pair}))
        elif free:
            for shared in found:
                is_partner = any((one,) in shared.by_source.values() for one in pair)
                if is_partner and free[0].source not in shared.by_source:
                    shared.by_source[free[0].source] = (free[0],)
                    break
    return found


def _gap(one: OwnColumn, other: OwnColumn, overlap: Overlap) -> float | None:
    """How far the amounts of lookalikes usually lie apart; None unless they are close."""
    rows = np.array(overlap.pairs(one.source, other.source), int).reshape(-1, 2)
    own, theirs = np.asarray(one.amounts)[rows[:, 0]], np.asarray(other.amounts)[rows[:, 1]]
    filled = (own > 0) & (theirs > 0)
    if filled.sum() < _ENOUGH_FILLED_PAIRS:
        return None
    own, theirs = own[filled], theirs[filled]
    gap, by_chance = (
        float(np.median(abs(own - partners) / np.maximum(own, partners)))
        for partners in (theirs, np.roll(theirs, len(theirs) // 2))
    )
    return gap if gap <= _MAX_GAP and _TIMES_BY_CHANCE * gap < by_chance else None

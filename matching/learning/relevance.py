"""Which columns have nothing to do with a record's subject: a batch number, a note, a segment."""

from collections.abc import Sequence

import numpy as np

from matching.learning.classes import first_guess, rest_score
from matching.learning.evidence import Evidence
from matching.learning.patterns import BLANK, Patterns

# A table may hold few duplicates or many, so both the very closest pairs and more are asked.
CLOSEST_PAIRS = (40, 400)
LEAST_LEAD = 0.1
_UNTYPED = ("category", "word", "text", "identifier")


def unrelated_columns(
    evidence: Sequence[Evidence], patterns: Patterns, named_by: Sequence[int]
) -> set[str]:
    """Those in which the pairs that agree most in all else agree only by chance.

    Left in, they would pass for witnesses against true matches.
    """
    bits = first_guess(patterns)
    related = {
        field.reading.column.name
        for index, field in enumerate(evidence)
        if index in named_by or field.kind not in _UNTYPED or _goes_along(patterns, bits, index)
    }
    return {field.reading.column.name for field in evidence} - related


def _goes_along(patterns: Patterns, bits: list[np.ndarray], field: int) -> bool:
    filled = np.flatnonzero((patterns.level[:, field] != BLANK) & ~patterns.background)
    score = rest_score(patterns, bits, [field])[filled]
    ranked = patterns.level[filled[np.argsort(-score, kind="stable")], field]
    chance = np.cumsum(patterns.chance(field))
    for count in CLOSEST_PAIRS:
        top = ranked[:count]
        seen = np.cumsum(np.bincount(top, None, len(chance))) / max(len(top), 1)
        luck = 4 * np.sqrt(np.abs(chance * (1 - chance)) / max(len(top), 1))
        if (seen - chance > np.maximum(luck, LEAST_LEAD)).any():
            return True
    return False

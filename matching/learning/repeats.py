"""Columns that repeat others, and so would count the same evidence twice."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from matching.learning.column_values import ColumnValues

# Every two columns are compared, so only on so many rows; on under the second, luck would decide.
_ROWS, _MIN_ROWS = 600, 10
# Words are cut to this length, so that abbreviations compare equal.
_STEM = 5
# One column is part of another that holds this share of its words.
_PART = 0.75
# A column is made of its parts if they hold this share of its words.
_MADE_OF = 0.6
# A column is part of another only if that one is missing beside it in at most this share of rows.
_SELDOM = 0.1


def repeating_columns(values: Mapping[str, ColumnValues]) -> dict[str, str]:
    """Each with what it repeats."""
    stems = {
        name: own.words[own.words.index < _ROWS].map(lambda words: {w[:_STEM] for w in words})
        for name, own in values.items()
    }
    found: dict[str, str] = {}
    for name in sorted(stems, key=lambda name: (-values[name].mean_words, name)):
        others = [other for other in stems if other != name and other not in found]
        parts = [other for other in others if _share_within(stems[other], stems[name]) > _PART]
        if name in found or not parts:
            continue
        together = pd.concat([stems[part] for part in parts]).groupby(level=0)
        if len(parts) > 1 and _share_within(stems[name], together.agg(_union)) > _MADE_OF:
            found[name] = "repeats " + ", ".join(parts)
        else:
            found |= dict.fromkeys(parts, f"repeats part of {name}")
    return found


def _union(sets: pd.Series) -> frozenset[str]:
    return frozenset().union(*sets)


def _share_within(part: pd.Series, whole: pd.Series) -> float:
    """The mean share of one column's words that the other holds in the same row."""
    wholes = whole.to_dict()
    # Where the whole is often missing, as in a source that lacks it, the part is all there is.
    lone = [not wholes.get(row) for row, some in part.items() if some]
    if sum(lone) > _SELDOM * len(lone):
        return 0.0
    shares = [
        len(some & wholes[row]) / len(some) for row, some in part.items() if some and row in wholes
    ]
    return float(np.mean(shares)) if len(shares) >= _MIN_ROWS else 0.0

"""How much of what some columns hold is found in the columns of another source."""

from collections.abc import Mapping, Sequence
from functools import cache

from matching.learning.mapping.lookalikes import lookalikes
from matching.learning.mapping.own_columns import ROWS_TO_JUDGE, OwnColumn

Columns = tuple[OwnColumn, ...]

# Fewer lookalikes than this may be chance, unless they are a good part of a small source.
_ENOUGH_PAIRS, _ENOUGH_OF_A_SOURCE, _MIN_PAIRS = 12, 0.2, 2
# Two columns that fewer lookalikes both fill may agree by luck.
_ENOUGH_FILLED_PAIRS = 5
# Short numbers recur in any two columns that count something.
_MIN_NUMBER_LENGTH = 5


class Overlap:
    """Compares columns in rows that look alike, or by their vocabularies if too few rows do."""

    def __init__(self, sources: Mapping[str, Sequence[OwnColumn]]) -> None:
        self._sources = sources
        self.pairs = cache(self._pairs)
        self.share = cache(self._share)

    def _pairs(self, source: str, other: str) -> list[tuple[int, int]]:
        """The lookalikes of two sources, or none if they are too few to judge by."""
        if other < source:
            return [(right, left) for left, right in self.pairs(other, source)]
        left, right = self._sources[source], self._sources[other]
        pairs = lookalikes(left, right)
        rows = min(len(left[0].texts), len(right[0].texts))
        enough = max(_MIN_PAIRS, min(_ENOUGH_PAIRS, _ENOUGH_OF_A_SOURCE * rows))
        return pairs if len(pairs) >= enough else []

    def _share(self, of: Columns, within: Columns, besides: Columns = ()) -> float:
        """The share of the text `of` some columns that is `within` those of another source.

        It is 0 for what chance would give. Text that the row also has `besides` does not count.
        """
        if not any(one.vocabulary & other.vocabulary for one in of for other in within):
            return 0.0
        pairs = self.pairs(of[0].source, within[0].source)
        # Another source may keep this one's ids in a column, but only its rows can show that.
        if sum(column.is_serial for column in (*of, *within)) > bool(pairs):
            return 0.0
        if not pairs:
            return _share_of_words(of, within, besides)
        filled = [
            (own, _pieces(besides, row), theirs)
            for row, other in pairs
            if (own := _pieces(of, row)) and (theirs := _pieces(within, other))
        ]
        if len(filled) < min(_ENOUGH_FILLED_PAIRS, len(pairs) / 2):
            return 0.0

        def with_partners(shift: int) -> float:
            partners = (filled[row - shift][2] for row in range(len(filled)))
            shares = (
                len((own & theirs) - known) / len(own)
                for (own, known, _), theirs in zip(filled, partners, strict=True)
            )
            return sum(shares) / len(filled)

        chance = with_partners(1) if len(filled) > 1 else 0.0
        return (with_partners(0) - chance) / (1 - chance) if chance < 1 else 0.0


def _pieces(columns: Columns, row: int) -> frozenset[str]:
    if len(columns) == 1:
        return columns[0].pieces(row)
    return frozenset().union(*(column.pieces(row) for column in columns))


def _share_of_words(of: Columns, within: Columns, besides: Columns) -> float:
    """With no rows to compare, a word counts if any row of the other source has it.

    That says nothing of dates: any two columns of them share many days.
    """
    if any(column.is_date or column.meaning == "country" for column in of):
        return 0.0
    vocabulary = frozenset().union(*(column.vocabulary for column in within))
    found = total = 0
    for row in range(min(len(of[0].words), ROWS_TO_JUDGE)):
        words = {word for column in of for word in column.words[row]}
        known = {word for column in besides for word in column.words[row]}
        is_known_whole = not vocabulary.isdisjoint(code for one in of for code in one.codes[row])
        met = words if is_known_whole and len(of) == 1 else words & vocabulary
        found += sum(map(_is_distinctive, met - known))
        total += len(words)
    return found / total if total else 0.0


def _is_distinctive(word: str) -> bool:
    return not word.isdigit() or len(word) >= _MIN_NUMBER_LENGTH

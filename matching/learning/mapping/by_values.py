"""Columns that hold the same thing, by the text that they have in common."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cmp_to_key

from matching.learning.column_kinds import FAMILY_NAME_FIRST
from matching.learning.mapping.overlap import Columns, Overlap
from matching.learning.mapping.own_columns import OwnColumn
from matching.learning.mapping.shared_columns import SharedColumn

# A column belongs to another source's if this share of its text is there, and nowhere in its
# fellows. People move and marry, and a source may know only one of two phones, so it is low.
_MIN_FOUND = 0.3
# Together, a source's columns must give this share of the other's. A postal code is no address.
_MIN_GIVEN = 0.35
# What an equal header adds to the two shares by which a column chooses its counterpart.
_SAME_HEADER = 0.3
# Columns that are each nearly as long as the whole are not parts of it, but alternatives.
_WHOLE_SIZE = 0.75


def shared_by_values(
    sources: Mapping[str, Sequence[OwnColumn]], overlap: Overlap
) -> list[SharedColumn]:
    """The longest columns go first, so that a whole gathers its parts before they pair off."""
    finder = _Finder(sources, overlap)
    longest_first = sorted(finder.columns, key=lambda column: -column.size)
    free = set(longest_first)
    found: list[SharedColumn] = []
    for may_reuse_parts in (False, True):
        # A source that has only a postal code can still share it with the parts of an address.
        parts = {part for one in found for part in one.joined_parts} if may_reuse_parts else set()
        for seed in longest_first:
            if seed in free and (shared := finder.gather(seed, free | parts)):
                found.append(shared)
                free -= set(shared.columns)
                parts -= set(shared.columns)
    return found


class _Finder:
    def __init__(self, sources: Mapping[str, Sequence[OwnColumn]], overlap: Overlap) -> None:
        self._sources, self._overlap = sources, overlap
        self.columns = [column for own in sources.values() for column in own]

    def gather(self, seed: OwnColumn, free: Collection[OwnColumn]) -> SharedColumn | None:
        """The seed, and each other source's columns for it or for what it has gathered."""
        shared = SharedColumn({seed.source: (seed,)})
        wholes: list[Columns] = [(seed,)]
        for whole in wholes:
            for source in (name for name in self._sources if name not in shared.by_source):
                parts = self._parts(whole, source, free)
                if parts and self._overlap.share(whole, parts) >= _MIN_GIVEN:
                    self._put(shared, parts, whole)
                    wholes.append(parts)
        # The seed may be a part itself: a first address line can be longer than a whole street.
        for whole in wholes[1:]:
            own = shared.by_source[seed.source]
            if (parts := self._parts(whole, seed.source, free, own)) != own:
                self._put(shared, parts, whole)
        return shared if len(wholes) > 1 else None

    def _parts(
        self, whole: Columns, source: str, free: Collection[OwnColumn], parts: Columns = ()
    ) -> Columns:
        """Adds the columns of a source that each bring something of the whole."""
        share = self._overlap.share
        candidates = [
            column
            for column in self._sources[source]
            if column in free
            and share((column,), whole) >= _MIN_FOUND
            and self._counterpart(column, whole[0].source) in whole
        ]
        for column in sorted(candidates, key=lambda one: -self._likeness((one,), whole)):
            if share((column,), whole, parts) >= _MIN_FOUND:
                parts += (column,)
        return parts

    def _put(self, shared: SharedColumn, parts: Columns, whole: Columns) -> None:
        source, size = parts[0].source, sum(column.size for column in whole)
        if len(parts) > 1 and all(part.size > _WHOLE_SIZE * size for part in parts):
            shared.listed.add(source)
        shared.by_source[source] = self._in_order(parts, whole)

    def _counterpart(self, column: OwnColumn, source: str) -> OwnColumn:
        return max(self._sources[source], key=lambda other: self._likeness((column,), (other,)))

    def _likeness(self, one: Columns, other: Columns) -> float:
        is_named_alike = one[0].title == other[0].title != ""
        both_ways = self._overlap.share(one, other) + self._overlap.share(other, one)
        return both_ways + _SAME_HEADER * is_named_alike

    def _in_order(self, parts: Columns, whole: Columns) -> Columns:
        """As they mostly stand in the whole; where that does not show, as in their source."""
        pairs = self._overlap.pairs(parts[0].source, whole[0].source)
        lines = [(row, _reading_order(whole, other)) for row, other in pairs]

        def comes_later(one: OwnColumn, other: OwnColumn) -> int:
            places = ((_place(one, row, line), _place(other, row, line)) for row, line in lines)
            return sum((own > its) - (own < its) for own, its in places if min(own, its) >= 0)

        in_source = [column for column in self._sources[parts[0].source] if column in parts]
        in_source.sort(key=lambda column: column.meaning == "surname")
        return tuple(sorted(in_source, key=cmp_to_key(comes_later)))


def _reading_order(whole: Columns, row: int) -> list[str]:
    """The words of a value. Those of "Lee, Ann" are turned round, as a join has no comma."""
    words = [word for column in whole for word in column.words[row]]
    text = whole[0].texts[row]
    if whole[0].meaning == "name" and re.fullmatch(FAMILY_NAME_FIRST, text):
        family = len(re.findall(r"[^\W_]+", text.partition(",")[0]))
        return words[family:] + words[:family]
    return words


def _place(column: OwnColumn, row: int, line: list[str]) -> int:
    return next((line.index(word) for word in column.words[row] if word in line), -1)

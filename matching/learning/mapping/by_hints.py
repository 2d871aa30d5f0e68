"""Columns that are one thing by their meanings or headers, where equal text did not show it."""

from collections.abc import Mapping, Sequence

from matching.learning.column_kinds import MEANINGS
from matching.learning.mapping.overlap import Columns, Overlap
from matching.learning.mapping.own_columns import SEVERAL, OwnColumn, are_alike
from matching.learning.mapping.shared_columns import PARTS, SharedColumn

# "descr" and "item_description" may be one thing; "id" and "valid" are not.
_MIN_STEM_LENGTH = 4
# Too little to prove that two columns are one, but enough to believe similar headers.
_SOME_OVERLAP = 0.1
# A passport is not a driving licence, so such columns are one thing only if a value is in both.
# So it is with countries: a column of "no" reads as Norway, and one of "CA" as Canada.
_NEEDING_A_COMMON_VALUE = ("personal_id", "tax_id", "account", "country")


def add_by_hints(
    found: list[SharedColumn], sources: Mapping[str, Sequence[OwnColumn]], overlap: Overlap
) -> list[SharedColumn]:
    columns = [column for own in sources.values() for column in own if not column.is_serial]
    found = list(found)
    for meaning in dict.fromkeys([*PARTS, *MEANINGS]):
        if meaning in SEVERAL:
            found = _with_one_list(meaning, found, columns)
        else:
            free = [one for one in _free(columns, found) if _is_credible(one, columns)]
            _add_by_meaning(meaning, found, free)
    for shared in found:
        _complete(shared, _free(columns, found))
    for column in columns:
        if column in (free := _free(columns, found)):
            _add_by_header(column, found, free, overlap)
    return found


def _free(columns: list[OwnColumn], found: list[SharedColumn]) -> list[OwnColumn]:
    used = {column for shared in found for column in shared.columns}
    return [column for column in columns if column not in used]


def _with_one_list(
    meaning: str, found: list[SharedColumn], columns: list[OwnColumn]
) -> list[SharedColumn]:
    """One source's home phone is often another's mobile, so all go into one common column."""
    same = [shared for shared in found if shared.meaning == meaning]
    members = {column for shared in same for column in shared.columns}
    members |= {column for column in _free(columns, found) if column.meaning == meaning}
    by_source: dict[str, Columns] = {}
    for column in (one for one in columns if one in members):
        by_source[column.source] = (*by_source.get(column.source, ()), column)
    # A list cannot hold another list, nor a number that is joined from its area code and the rest.
    for source, own in by_source.items():
        by_source[source] = tuple(column for column in own if column.holds_lists)[:1] or own
    joined = {part.source: one.by_source[part.source] for one in same for part in one.joined_parts}
    by_source |= joined
    if len(by_source) < 2:
        return found
    others = [shared for shared in found if shared.meaning != meaning]
    return [*others, SharedColumn(by_source, by_source.keys() - joined.keys())]


def _add_by_meaning(meaning: str, found: list[SharedColumn], free: list[OwnColumn]) -> None:
    shared = next((one for one in found if one.meaning == meaning), None)
    by_source: dict[str, Columns] = {}
    for column in (one for one in free if one.meaning == meaning):
        by_source.setdefault(column.source, (column,))
    if meaning in PARTS and (shared or by_source):
        for source in dict.fromkeys(column.source for column in free):
            own = {column.meaning: column for column in reversed(free) if column.source == source}
            parts = tuple(own[part] for part in PARTS[meaning] if part in own)
            if len(parts) > 1 and PARTS[meaning][0] in own:
                by_source.setdefault(source, parts)
    if shared:
        shared.by_source |= {s: own for s, own in by_source.items() if s not in shared.by_source}
    elif len(by_source) > 1:
        found.append(SharedColumn(by_source))


def _is_credible(column: OwnColumn, columns: list[OwnColumn]) -> bool:
    return column.meaning not in _NEEDING_A_COMMON_VALUE or any(
        one.source != column.source
        and one.meaning == column.meaning
        and not one.vocabulary.isdisjoint(column.vocabulary)
        for one in columns
    )


def _complete(shared: SharedColumn, free: list[OwnColumn]) -> None:
    """Adds the parts that few rows, or few equal words, may have failed to show."""
    meaning = shared.meaning
    for column in (one for one in free if one.source in shared.by_source.keys() - shared.listed):
        first, *rest = own = shared.by_source[column.source]
        if column.meaning in (one.meaning for one in own):
            continue
        is_half_a_name = meaning == "name" and not rest and first.is_one_word
        if is_half_a_name and column.meaning == "given_name":
            shared.by_source[column.source] = (column, first)
        elif is_half_a_name and column.meaning == "surname":
            shared.by_source[column.source] = (first, column)
        elif meaning == "address" and (first.meaning, column.meaning) == ("street", "unit"):
            shared.by_source[column.source] = (first, column, *rest)


def _add_by_header(
    column: OwnColumn, found: list[SharedColumn], free: list[OwnColumn], overlap: Overlap
) -> None:
    def fits(own: Columns) -> bool:
        return len(own) == 1 and _go_by_one_name(column, own[0], overlap)

    for shared in found:
        if column.source not in shared.by_source and any(map(fits, shared.by_source.values())):
            shared.by_source[column.source] = (column,)
            return
    if other := next((one for one in free if one.source != column.source and fits((one,))), None):
        found.append(SharedColumn({column.source: (column,), other.source: (other,)}))


def _go_by_one_name(one: OwnColumn, other: OwnColumn, overlap: Overlap) -> bool:
    short, long = sorted((one.title, other.title), key=len)
    if not (short and are_alike(one, other)):
        return False
    if short == long:
        # Sources that have subjects in common would have a value in common.
        should_meet = overlap.pairs(one.source, other.source) and not one.is_date
        return not (should_meet and one.vocabulary.isdisjoint(other.vocabulary))
    if len(short) < _MIN_STEM_LENGTH or short not in long:
        return False
    return max(overlap.share((one,), (other,)), overlap.share((other,), (one,))) > _SOME_OVERLAP

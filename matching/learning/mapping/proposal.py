"""The `sources` section that `init` proposes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from matching.learning.columns import is_deletion_mark
from matching.learning.golden_rules import is_restrictive
from matching.learning.mapping.by_amounts import add_by_amounts
from matching.learning.mapping.by_hints import add_by_hints
from matching.learning.mapping.by_values import shared_by_values
from matching.learning.mapping.change_times import time_column
from matching.learning.mapping.notes import refusals_apart, warnings_on, what_was_mapped
from matching.learning.mapping.overlap import Overlap
from matching.learning.mapping.own_columns import OwnColumn, SourceSample, are_alike
from matching.learning.mapping.shared_columns import SharedColumn
from matching.learning.yaml_lines import comment, flow
from matching.policy.mapping import name_key
from matching.policy.model import COMMON_ID, COMMON_TIME


@dataclass(frozen=True)
class ProposedSources:
    """`sources` is as in a policy, and empty if they need no mapping. `notes` are for the user.

    `left_out` has the columns that the mapping shows to be no evidence, each with its reason.
    """

    sources: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: Sequence[str] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_dated(self) -> bool:
        return any("updated_at" in source for source in self.sources.values())

    def common_name(self, header: str) -> str:
        """What a column is called once mapped, if it was only renamed."""
        recipes = (pair for one in self.sources.values() for pair in one["columns"].items())
        names = [name for name, own in recipes if name_key(str(own)) == name_key(header)]
        return header if not names or name_key(header) in map(name_key, names) else names[0]

    def written_into(self, policy: str) -> str:
        """The notes follow a learned policy's opening comment, and the section its `record`."""
        opening, record, rest = policy.split("\n\n", 2)
        opening = "\n#\n".join([opening, *("\n".join(comment(note)) for note in self.notes)])
        return "\n\n".join(filter(None, [opening, record, "\n".join(self._lines()), rest]))

    def _lines(self) -> Iterator[str]:
        if self.sources:
            yield "sources:  # each common column, and the source's own columns that make it"
        for name, source in self.sources.items():
            yield f"  {flow(name)}:"
            yield from (
                f"    {key}: {flow(own)}" for key, own in source.items() if key != "columns"
            )
            if source["columns"]:
                yield "    columns:"
            yield from (f"      {flow(key)}: {flow(own)}" for key, own in source["columns"].items())


def propose(samples: Mapping[str, SourceSample]) -> ProposedSources:
    if _are_one_table(list(samples.values())):
        return ProposedSources()
    # These keep their own names: two columns of yes and no may have opposite meanings.
    mappable = {
        name: [own for own in one.columns if not is_restrictive(own.header, own.values)]
        for name, one in samples.items()
    }
    times = {name: time_column(columns) for name, columns in mappable.items()}
    marks = {
        name: next((own for own in one.columns if is_deletion_mark(own.header, own.values)), None)
        for name, one in samples.items()
    }
    data = {
        name: own
        for name, columns in mappable.items()
        if (own := [column for column in columns if column not in (times[name], marks[name])])
    }
    overlap = Overlap(data)
    found = add_by_hints(shared_by_values(data, overlap), data, overlap)
    found = add_by_amounts(found, data, overlap)
    shared = _named([*found, *_parts_of_names(found)], samples)
    used = {column for one in shared.values() for column in one.columns}
    alone = {
        name: [one for one in own if not (one in used or one.is_id)] for name, own in data.items()
    }
    left_out = {COMMON_TIME: "the time of the record's last change"} if any(times.values()) else {}
    sources = {}
    for name, sample in samples.items():
        named = {"updated_at": times[name], "deleted": marks[name]}
        columns = {key: one.recipe(name) for key, one in shared.items() if name in one.by_source}
        for column in alone.get(name, []):
            known_as = _name_apart(column, list(shared), samples)
            columns |= {known_as: column.header} if known_as != column.header else {}
            if wholes := [key for key, one in shared.items() if one.contains(column)]:
                left_out[known_as] = f"repeats part of {wholes[0]}"
        sources[name] = (
            {"id": sample.id}
            | {key: column.header for key, column in named.items() if column}
            | {"columns": columns}
        )
    warnings = list(warnings_on(samples, found, overlap))
    if not _changes_anything(sources):
        return ProposedSources({}, warnings)
    notes = [*what_was_mapped(shared, alone), *refusals_apart(samples, mappable), *warnings]
    return ProposedSources(sources, notes, left_out)


def _parts_of_names(found: list[SharedColumn]) -> Iterator[SharedColumn]:
    """They stay common columns too: once joined, a first name alone looks like a surname."""
    parts = [part for one in found if one.meaning == "name" for part in one.joined_parts]
    for meaning in ("given_name", "middle_name", "surname"):
        if own := {one.source: (one,) for one in parts if one.meaning == meaning}:
            yield SharedColumn(dict(own))


def _are_one_table(samples: list[SourceSample]) -> bool:
    """The same headers over the same kinds of values."""
    first, *others = samples
    return all(
        name_key(other.id) == name_key(first.id)
        and other.headers == first.headers
        and all(_fits_its_namesake(column, first.columns) for column in other.columns)
        for other in others
    )


def _fits_its_namesake(column: OwnColumn, theirs: Sequence[OwnColumn]) -> bool:
    """Headers such as `column_1` may be the same over columns that are in another order."""
    namesake = next(
        (one for one in theirs if name_key(one.header) == name_key(column.header)), None
    )
    if namesake is None or column.is_id:
        return True
    words = column.vocabulary
    shares = {
        one: len(words & one.vocabulary) / len(words | one.vocabulary | {""}) for one in theirs
    }
    return are_alike(column, namesake) and 2 * shares[namesake] >= max(shares.values())


def _named(
    found: list[SharedColumn], samples: Mapping[str, SourceSample]
) -> dict[str, SharedColumn]:
    """In the order of the sources' own columns."""
    order = [column for sample in samples.values() for column in sample.columns]
    named: dict[str, SharedColumn] = {}
    for shared in sorted(found, key=lambda one: min(map(order.index, one.columns))):
        # A source with no part in a common column would give it its own column of that name.
        outside = (one.headers for name, one in samples.items() if name not in shared.by_source)
        taken = {COMMON_ID, COMMON_TIME, *map(name_key, named)}.union(*outside)
        named[_first_free(shared.names(), taken)] = shared
    return named


def _name_apart(column: OwnColumn, common: list[str], samples: Mapping[str, SourceSample]) -> str:
    """An unmapped column keeps its name, unless that means something else in another source."""
    theirs = [one for name, one in samples.items() if name != column.source]
    in_use = [COMMON_ID, COMMON_TIME, *common, *(one.id for one in theirs)]
    in_use += [other.header for one in theirs for other in one.columns]
    if name_key(column.header) not in map(name_key, in_use):
        return column.header
    taken = set(map(name_key, in_use)).union(*(one.headers for one in samples.values()))
    return _first_free([f"{column.source}_{column.header}"], taken)


def _first_free(names: list[str], taken: set[str]) -> str:
    numbered = (f"{names[0]}_{number}" for number in count(2))
    return next(name for some in (names, numbered) for name in some if name_key(name) not in taken)


def _changes_anything(sources: Mapping[str, dict[str, Any]]) -> bool:
    def spellings(key: str) -> set[str]:
        return {name_key(source[key]) for source in sources.values() if key in source}

    recipes = (pair for source in sources.values() for pair in source["columns"].items())
    is_renamed = any(name_key(name) != name_key(str(own)) for name, own in recipes)
    return is_renamed or len(spellings("id")) > 1 or len(spellings("updated_at")) > 1

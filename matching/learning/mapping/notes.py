"""What `init` tells of a mapping: what it found, what it did not, and what looks doubtful."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from math import log2

from matching.learning.mapping.overlap import Overlap
from matching.learning.mapping.own_columns import OwnColumn, SourceSample
from matching.learning.mapping.shared_columns import SharedColumn

# One record among n takes log2(n) bits to single out. With fewer to spare, strangers often agree.
_SPARE_BITS = 3


def what_was_mapped(
    shared: Mapping[str, SharedColumn], alone: Mapping[str, list[OwnColumn]]
) -> Iterator[str]:
    if shared:
        listed = (
            f"{name} ({', '.join(source for source in alone if source in one.by_source)})"
            for name, one in shared.items()
        )
        yield f"Mapped to common columns: {'; '.join(listed)}. Check them under `sources`."
    headers = {source: ", ".join(one.header for one in own) for source, own in alone.items()}
    if unmapped := [f"{own} ({source})" for source, own in headers.items() if own]:
        yield f"Not mapped, for want of a counterpart in another source: {'; '.join(unmapped)}."


def refusals_apart(
    samples: Mapping[str, SourceSample], mappable: Mapping[str, list[OwnColumn]]
) -> Iterator[str]:
    headers = [
        f"{one.header} ({source})"
        for source, sample in samples.items()
        for one in sample.columns
        if one not in mappable[source]
    ]
    if len(headers) > 1:
        yield f"A refusal stays in its own column, so honour each of: {', '.join(headers)}."


def warnings_on(
    samples: Mapping[str, SourceSample], shared: list[SharedColumn], overlap: Overlap
) -> Iterator[str]:
    filled = [name for name, sample in samples.items() if sample.records]
    for name in (name for name in samples if name not in filled):
        yield f'Warning: "{name}" has no records, so its columns could not be mapped.'
    for one, other in combinations(filled, 2):
        both = [column for column in shared if {one, other} <= column.by_source.keys()]
        bits = sum(min(column.bits(one), column.bits(other)) for column in both)
        if bits < log2(max(samples[one].records, samples[other].records)) + _SPARE_BITS:
            headers = ", ".join(own.header for column in both for own in column.by_source[one])
            what = f"only {headers}" if both else "no column"
            yield (
                f'Warning: "{one}" and "{other}" share too little to match their records with each '
                f"other: {what}. If they have more in common, map it under `sources`."
            )
        elif not overlap.pairs(one, other):
            yield (
                f'Warning: too few records of "{one}" and "{other}" share rare words to check the '
                "mapping by, so their columns were mapped by their words, shapes and headers alone."
            )

"""Readings made of other readings: a place from two numbers, or several texts as one."""

from collections.abc import Sequence

from matching.columns import value_column
from matching.fields.coordinates import coordinates_of_pair
from matching.fields.spec import Field
from matching.fields.values import bag_of_words
from matching.learning.column_kinds import Column
from matching.learning.readings import Reading


def with_place(readings: Sequence[Reading]) -> list[Reading]:
    """The first latitude and the first longitude become one reading of coordinates."""
    numbers = [one for one in readings if one.spec.type == "decimal" and not one.is_list]
    by_meaning = {one.column.meaning: one for one in reversed(numbers)}
    pair = [by_meaning[half] for half in ("latitude", "longitude") if half in by_meaning]
    if len(pair) < 2:
        return list(readings)
    others = [one for one in readings if one not in pair]
    return [*others, composite("place", "coordinates", pair, readings)]


def composite(
    name: str, kind: str, members: Sequence[Reading], beside: Sequence[Reading]
) -> Reading:
    """Its name differs from those of the readings `beside` it."""
    while any(one.spec.name == name for one in beside):
        name += "_joined"
    combine = coordinates_of_pair if kind == "coordinates" else bag_of_words
    values = combine([one.values[value_column(one.spec.name)] for one in members])
    return Reading(
        Column(name, kind), Field(name, kind), {value_column(name): values}, False, members=members
    )

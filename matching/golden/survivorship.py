"""The kernels: from a table of whole clusters to golden records, their lineage, or survivors."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import RECORD
from matching.golden import overrides, restrictions
from matching.golden.members import Members
from matching.golden.methods import METHODS, Choice, Method
from matching.golden.own_methods import OWN_METHOD
from matching.golden.recipe import GoldenColumn, Order, Recipe

LINEAGE = pa.schema(
    (name, pa.string()) for name in ("match_key", "column", "rule", "source", "record_id")
)
SURVIVORS = pa.schema([(RECORD, pa.string())])


def method_named(name: str | None) -> Method:
    return METHODS.get(name or "", OWN_METHOD)


def merge(recipe: Recipe, schema: pa.Schema, table: pa.Table) -> pa.Table:
    """A row for each cluster. `schema` has its match key, and then the recipe's columns."""
    members = Members(table, refuses_doubt=True)
    columns = [members.keys]
    for (column, choice), kind in zip(_choices(recipe, members), schema.types[1:], strict=True):
        values = choice.values(kind).cast(kind)
        if column.step.restriction and len(rows := restrictions.winners(members, column.step)):
            is_restricted = np.isin(np.arange(len(values)), members.cluster[rows])
            restricted = members.one_each(members[column.step.operand.value], rows)
            values = pc.if_else(is_restricted, restricted.cast(kind), values)
        if column.overrides:
            values = overrides.applied(members, column, values)
        columns.append(values)
    return pa.Table.from_arrays(columns, schema=schema)


def trace(recipe: Recipe, table: pa.Table) -> Iterator[pa.RecordBatch]:
    """A row for each golden value and each record that gave to it."""
    members = Members(table)
    sources, record_ids = members.sources, members.record_ids
    for column, choice in _choices(recipe, members):
        for label, rows in _givers(members, column, choice):
            if count := len(rows):
                keys = members.keys.take(members.cluster[rows])
                names = [pa.repeat(column.name, count), pa.repeat(label, count)]
                found = [keys, *names, sources.take(rows), record_ids.take(rows)]
                yield pa.RecordBatch.from_arrays(found, schema=LINEAGE)


def survivors(order: Order, table: pa.Table) -> pa.Table:
    """The first record of each cluster."""
    members = Members(table)
    first = members.firsts(members.in_order(order))
    return pa.Table.from_arrays([members[RECORD].take(first)], schema=SURVIVORS)


def _choices(recipe: Recipe, members: Members) -> Iterator[tuple[GoldenColumn, Choice]]:
    made: dict[int, list[Choice]] = {}
    for column in recipe.columns:
        step = column.step
        if id(step) not in made:
            made[id(step)] = method_named(step.rule.method).choose(members, step)
        yield column, made[id(step)][column.place]


def _givers(members: Members, column: GoldenColumn, choice: Choice) -> list[tuple[str, np.ndarray]]:
    """The rows that supplied a golden column, by the label of the rule that chose them."""
    found = [(column.label, choice.givers)]

    def replace_by(label: str, rows: np.ndarray) -> None:
        replaced = members.cluster[rows]
        found[:] = [(own, old[~np.isin(members.cluster[old], replaced)]) for own, old in found]
        found.append((label, rows))

    if column.step.restriction:
        replace_by(restrictions.LABEL, restrictions.winners(members, column.step))
    if column.overrides:
        replace_by(overrides.LABEL, overrides.winners(members, column)[0])
    return found

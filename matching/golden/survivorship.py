"""The kernels: from a table of whole clusters to golden records, their lineage, or survivors."""

from collections.abc import Iterator

import pyarrow as pa

from matching.columns import RECORD
from matching.golden.members import Members
from matching.golden.methods import METHODS, Choice, Method
from matching.golden.own_methods import OWN_METHOD
from matching.golden.recipe import GoldenColumn, Order, Recipe
from matching.policy.model import ColumnRule

LINEAGE = pa.schema(
    (name, pa.string()) for name in ("match_key", "column", "rule", "source", "record_id")
)
SURVIVORS = pa.schema([(RECORD, pa.string())])


def method_of(rule: ColumnRule) -> Method:
    return METHODS.get(rule.method or "", OWN_METHOD)


def merge(recipe: Recipe, schema: pa.Schema, table: pa.Table) -> pa.Table:
    """A row for each cluster. `schema` has its match key, and then the recipe's columns."""
    members = Members(table)
    values = [
        choice.values(kind).cast(kind)
        for (_, choice), kind in zip(_choices(recipe, members), schema.types[1:], strict=True)
    ]
    return pa.Table.from_arrays([members.keys, *values], schema=schema)


def trace(recipe: Recipe, table: pa.Table) -> Iterator[pa.RecordBatch]:
    """A row for each golden value and each record that gave to it."""
    members = Members(table)
    sources, record_ids = members.sources, members.record_ids
    for column, choice in _choices(recipe, members):
        if count := len(rows := choice.givers):
            keys = members.keys.take(members.cluster[rows])
            name, label = pa.repeat(column.name, count), pa.repeat(column.label, count)
            found = [keys, name, label, sources.take(rows), record_ids.take(rows)]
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
            made[id(step)] = method_of(step.rule).choose(members, step)
        yield column, made[id(step)][column.place]

"""Samples by a hash of a key: the same rows on every engine, and from night to night."""

from collections import defaultdict
from collections.abc import Mapping

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import RECORD, shared_column, state_column, value_column
from matching.engine.sql import source_of
from matching.fields.spec import State


def step_for(rows: int, most: int) -> int:
    """A power of two, so that the sample of a greater step lies within that of a smaller."""
    return 1 << (max(rows - 1, 0) // most).bit_length()


def is_drawn(key: str, step: int | Column) -> Column:
    return F.xxhash64(key).bitwiseAND(step - 1) == 0


def is_drawn_by_source(steps: Mapping[str, int]) -> Column:
    """False in the sources that have no step."""
    sources = defaultdict(list)
    for source, step in steps.items():
        sources[step].append(source)
    drawn = F.lit(False)
    for step, names in sources.items():
        drawn |= is_drawn(RECORD, step) & source_of().isin(names)
    return drawn


def value_of(records: DataFrame, field: str) -> Column:
    """As `samples.Value` has it. A value that too many names share counts here all the same."""
    names = [
        name for name in (shared_column(field), value_column(field)) if name in records.columns
    ]
    invalid = f"if({state_column(field)} & {State.INVALID.value} > 0, '', NULL)"
    return F.expr(f"coalesce({', '.join(names)}, {invalid})")

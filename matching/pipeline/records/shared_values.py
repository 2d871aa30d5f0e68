"""Counts the names that hold each value, and prepares again the records whose values moved."""

from collections.abc import Iterable
from functools import reduce
from operator import and_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import NAME_KEY, RECORD, VALUE_SEPARATOR, shared_column, value_column
from matching.engine.base import engine_of
from matching.engine.frames import NOTHING, Hold, Selection, joinable, stacked
from matching.engine.layers import Layers
from matching.fields.preparation import Conventions
from matching.fields.spec import Field
from matching.pipeline.records.standardizing import prepare
from matching.policy.plan import Plan

_CELLS = (RECORD, NAME_KEY, "value", "was", "field", "max_names")


def without_shared_values(
    plan: Plan, records: Layers, arrived: DataFrame | None, conventions: Conventions, hold: Hold
) -> tuple[Layers, Selection]:
    """In and out: prepared records. Also those in which a value became shared, or ceased to be.

    With `arrived`, all other records are as the last run settled them.
    """
    if not (limited := plan.preparation.limited_fields):
        return records, NOTHING
    if arrived is None:
        cells, count = _repeated_cells(records.pick(), limited, hold)
    else:
        cells, count = _touched_cells(records, arrived, limited, hold)
    if not count:
        return records, NOTHING
    value = ["field", "max_names", "value"]
    names = cells.select(*value, NAME_KEY).distinct()
    names = names.groupBy(*value).agg(F.count(NAME_KEY).alias("names"))
    is_shared = F.col("names") > F.col("max_names")
    shared = (
        F.concat_ws(
            VALUE_SEPARATOR,
            F.collect_list(F.when(is_shared & (F.col("field") == n), F.col("value"))),
        ).alias(shared_column(spec.name))
        for n, spec in enumerate(limited)
    )
    by_record = cells.join(joinable(names, count), value).groupBy(RECORD)
    found = by_record.agg(F.max(is_shared != F.col("was")).alias("moved"), *shared)
    found = hold(found.where("moved").drop("moved"))
    if not (moved := Selection.counted(found.select(RECORD), found.count())):
        return records, NOTHING
    # Mostly they are tonight's, with a placeholder that is known, and the index needs no scan.
    is_tonights = arrived is not None and moved.keep(arrived).count() == moved.count
    rows = (Layers(arrived) if is_tonights else records).pick(moved.keep)
    weights = (frequency.column for frequency in plan.frequencies)
    rows = rows.drop(*plan.preparation.schema.names, *weights)
    again = hold(prepare(plan, rows.join(joinable(found, moved.count), RECORD), conventions))
    return records.under(again, moved.drop), moved


def holders_of_shared_values(plan: Plan, records: DataFrame, hold: Hold) -> Selection:
    names = (shared_column(spec.name) for spec in plan.preparation.limited_fields)
    if not (stored := [name for name in names if name in records.columns]):
        return NOTHING
    return Selection.of(records.where(F.coalesce(*stored).isNotNull()).select(RECORD), hold)


def _repeated_cells(records: DataFrame, limited: list[Field], hold: Hold) -> tuple[DataFrame, int]:
    """Those of the few values that repeat often enough, or were shared; and how many values."""
    cells = _cells(records, limited)
    digest, least = F.xxhash64("value"), min(spec.max_names or 0 for spec in limited)
    weight = F.sum(F.when(F.col("was"), least + 1).otherwise(1)).alias("records")
    counts = cells.groupBy(digest.alias("digest")).agg(weight)
    suspects = Selection.of(counts.where(f"records > {least}").select("digest"), hold)
    return hold(suspects.keep(cells, digest)) if suspects else cells, suspects.count


def _touched_cells(
    records: Layers, arrived: DataFrame, limited: list[Field], hold: Hold
) -> tuple[DataFrame, int]:
    """Only a value that has arrived can become shared, and only a shared one can cease to be."""
    names = [
        name for spec in limited for name in (shared_column(spec.name), value_column(spec.name))
    ]
    is_plain = reduce(and_, (_is_plain(spec) for spec in limited))
    others = hold(records.pick(lambda rows: rows.select(RECORD, NAME_KEY, *names).where(~is_plain)))
    split = _all_of(_split_cells(others, number, spec) for number, spec in enumerate(limited))
    values = _all_of([_cells(arrived, limited), split.where("was")]).select("value").distinct()
    suspects = Selection.of(values, hold)

    def plain(rows: DataFrame) -> DataFrame:
        return _all_of(
            _plain_cells(suspects.keep(rows, value_column(spec.name)), number, spec)
            for number, spec in enumerate(limited)
        )

    return hold(_all_of([records.pick(plain), suspects.keep(split, "value")])), suspects.count


def _cells(records: DataFrame, limited: list[Field]) -> DataFrame:
    """A row for each value of each field. `was` says that the record was prepared without it."""
    if not engine_of(records.sparkSession).copies_columns:  # Then one scan is the quickest.
        fields = (F.struct(*_of_field(number, spec)) for number, spec in enumerate(limited))
        return _split(records.select(RECORD, NAME_KEY, F.inline(F.array(*fields))))
    return _all_of(
        cells(records, number, spec)
        for number, spec in enumerate(limited)
        for cells in (_plain_cells, _split_cells)
    )


def _is_plain(spec: Field) -> Column:
    """Splitting is dear, and most records have one value or none."""
    has_several = F.col(value_column(spec.name)).contains(VALUE_SEPARATOR).eqNullSafe(True)
    return F.col(shared_column(spec.name)).isNull() & ~has_several


def _plain_cells(records: DataFrame, number: int, spec: Field) -> DataFrame:
    plain = records.where(_is_plain(spec)).select(RECORD, NAME_KEY, *_of_field(number, spec))
    cells = plain.where("kept IS NOT NULL").withColumns(
        {"value": F.col("kept"), "was": F.lit(False)}
    )
    return cells.select(*_CELLS)


def _split_cells(records: DataFrame, number: int, spec: Field) -> DataFrame:
    return _split(
        records.where(~_is_plain(spec)).select(RECORD, NAME_KEY, *_of_field(number, spec))
    )


def _of_field(number: int, spec: Field) -> list[Column]:
    values = (
        F.col(shared_column(spec.name)).alias("shared"),
        F.col(value_column(spec.name)).alias("kept"),
    )
    return [F.lit(number).alias("field"), F.lit(spec.max_names).alias("max_names"), *values]


def _split(rows: DataFrame) -> DataFrame:
    values = F.explode(F.split(F.coalesce("shared", "kept"), VALUE_SEPARATOR))
    is_kept = F.array_contains(F.split("kept", VALUE_SEPARATOR), F.col("value"))
    was = F.col("shared").isNotNull() & ~is_kept.eqNullSafe(True)
    return rows.withColumn("value", values).withColumn("was", was).select(*_CELLS)


def _all_of(cells: Iterable[DataFrame]) -> DataFrame:
    return stacked(cells, *_CELLS)

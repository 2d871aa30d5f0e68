"""Counts the names that hold each value, and prepares again the records whose values moved."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import NAME_KEY, RECORD, VALUE_SEPARATOR, shared_column, value_column
from matching.engine.frames import NOTHING, Hold, Selection, joinable, union
from matching.fields.preparation import Conventions
from matching.fields.spec import Field
from matching.pipeline.records.standardizing import prepare
from matching.policy.plan import Plan


def without_shared_values(
    plan: Plan, records: DataFrame, conventions: Conventions, hold: Hold
) -> tuple[DataFrame, Selection]:
    """In and out: prepared records. Also those in which a value became shared, or ceased to be."""
    if not (limited := plan.preparation.limited_fields):
        return records, NOTHING
    cells = union(_cells(records, number, spec) for number, spec in enumerate(limited))
    value = ["field", "max_names", "value"]
    # Names are counted only for the few values that repeat often enough, or were shared before.
    digest, least = F.xxhash64("value"), min(spec.max_names or 0 for spec in limited)
    weight = F.sum(F.when(F.col("was"), least + 1).otherwise(1)).alias("records")
    counts = cells.groupBy(digest.alias("digest")).agg(weight)
    if not (suspects := Selection.of(counts.where(f"records > {least}").select("digest"), hold)):
        return records, NOTHING
    cells = hold(suspects.keep(cells, digest))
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
    by_record = cells.join(joinable(names, suspects.count), value).groupBy(RECORD)
    found = by_record.agg(F.max(is_shared != F.col("was")).alias("moved"), *shared)
    found = hold(found.where("moved").drop("moved"))
    if not (moved := Selection.counted(found.select(RECORD), found.count())):
        return records, NOTHING
    rows = records.drop(*plan.preparation.schema.names).join(joinable(found, moved.count), RECORD)
    return union([moved.drop(records), hold(prepare(plan, rows, conventions))]), moved


def holders_of_shared_values(plan: Plan, records: DataFrame, hold: Hold) -> Selection:
    names = (shared_column(spec.name) for spec in plan.preparation.limited_fields)
    if not (stored := [name for name in names if name in records.columns]):
        return NOTHING
    return Selection.of(records.where(F.coalesce(*stored).isNotNull()).select(RECORD), hold)


def _cells(records: DataFrame, number: int, spec: Field) -> DataFrame:
    """A row for each value of a field. `was` says that the record was prepared without it."""
    shared, kept = F.col(shared_column(spec.name)), F.col(value_column(spec.name))
    # Splitting is dear, and most records have one value.
    is_plain = shared.isNull() & ~kept.contains(VALUE_SEPARATOR)
    plain = records.where(is_plain).select(
        RECORD, NAME_KEY, kept.alias("value"), F.lit(False).alias("was")
    )
    values = F.explode(F.split(F.coalesce(shared, kept), VALUE_SEPARATOR)).alias("value")
    split = records.where(~is_plain).select(RECORD, NAME_KEY, values, kept.alias("kept"))
    is_kept = F.array_contains(F.split("kept", VALUE_SEPARATOR), F.col("value"))
    others = split.withColumn("was", ~is_kept.eqNullSafe(True)).drop("kept")
    return union([plain, others]).withColumns(
        {"field": F.lit(number), "max_names": F.lit(spec.max_names)}
    )

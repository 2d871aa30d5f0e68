"""A record's digest, by which a night knows a record that has not changed."""

from collections.abc import Collection

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import RECORD
from matching.engines.sql import as_text, column, find_column, id_of, source_of, user_columns
from matching.policy.loading import Policy


def digest(frame: DataFrame) -> Column:
    """Nulls leave the hash as it is, so a new column changes only the records that fill it."""
    parts = []
    for name in sorted(user_columns(frame), key=str.casefold):
        text = as_text(column(name), frame.schema[name].dataType)
        parts += [F.when(text.isNotNull(), name.casefold()), text]
    return F.xxhash64(*parts)


def renamed_source_warnings(
    policy: Policy, records: DataFrame, sizes: dict[str, int], known: Collection[str]
) -> list[str]:
    """For each new source, most of whose records a known source has too, with the same ids."""
    new = [source for source in sizes if source not in known]
    if not (new and known):
        return []
    values = records.drop(find_column(records, policy.settings.record.source) or "")
    rows = values.select(RECORD, digest(values).alias("digest")).select(
        source_of().alias("source"), id_of().alias("id"), "digest"
    )
    old = rows.where(F.col("source").isin(*known)).withColumnRenamed("source", "known")
    pairs = rows.where(F.col("source").isin(*new)).join(old, ["id", "digest"])
    return [
        f'{count:,} of the {sizes[source]:,} records of the new source "{source}" equal those of '
        f'source "{other}", ids and all. If it is that source under a new name, the store now has '
        f'them twice: roll this run back, and give the input as "{other}".'
        for source, other, count in sorted(pairs.groupBy("source", "known").count().collect())
        if 2 * count > sizes[source]
    ]

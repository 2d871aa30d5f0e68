"""A search for each row of a list, on an engine."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import MATCH_KEY, PREFIX
from matching.engine.frames import Hold
from matching.engine.sql import beside, column, count_where, find_column, null
from matching.fields.nesting import plain_table
from matching.fields.preparation import field_text
from matching.fields.spec import Field
from matching.lookup import search_keys
from matching.lookup.search_keys import Sought, group_of
from matching.pipeline.records.digests import digest
from matching.store.tables import Snapshot

_ROW = f"{PREFIX}row"


def search_list(snapshot: Snapshot, given: DataFrame, hold: Hold) -> DataFrame:
    """Out: the given columns, match_key, agreed and invalid, for each cluster that a row finds.

    A row that finds none is given once, with no key.
    """
    fields = search_keys.searchable(snapshot.plan.preparation.fields)
    names = search_keys.search_names(fields, snapshot.plan.readers)
    wanted = search_keys.plan_search(names, given.columns)
    rows = hold(given.withColumn(_ROW, digest(given)))
    asked = hold(_asked_keys(rows, wanted))
    groups = {group_of(one.spec) for one in wanted}
    held = held_keys(snapshot.records, [one for one in fields if group_of(one) in groups])

    def listed(condition: str) -> F.Column:
        own = (count_where(F.expr(f"sought = {n} AND {condition}")) for n in range(len(wanted)))
        names = (F.when(count > 0, F.lit(one.name)) for count, one in zip(own, wanted, strict=True))
        return F.concat_ws(", ", *names)

    totals = asked.groupBy(_ROW).agg(
        F.countDistinct("sought").alias("given"), listed("key IS NULL").alias("invalid")
    )
    agreeing = (
        asked.join(held, "key")
        .groupBy(_ROW, MATCH_KEY)
        .agg(
            F.countDistinct("sought").alias("held"),
            F.max("identifies").alias("identifies"),
            listed("true").alias("agreed"),
        )
    )
    found = agreeing.join(totals, _ROW).where("identifies OR held = given")
    found = found.select(_ROW, MATCH_KEY, F.col("agreed").alias(f"{PREFIX}agreed"))
    invalid = totals.where("invalid != ''").select(_ROW, F.col("invalid").alias(f"{PREFIX}invalid"))
    ours = ["match_key", "agreed", "invalid"]
    return (
        rows.join(found, _ROW, "left")
        .join(invalid, _ROW, "left")
        .orderBy(F.col(MATCH_KEY).asc_nulls_last(), _ROW)
        .select(*beside(ours, given.columns), *(F.col(PREFIX + one).alias(one) for one in ours))
    )


def _asked_keys(rows: DataFrame, wanted: Sequence[Sought]) -> DataFrame:
    """Out: the row, sought, identifies and key, which is null for a value that cannot be read."""
    read = list(dict.fromkeys(name for one in wanted for name in one.columns))
    own = (find_column(rows, name) for name in read)
    columns = [(column(one) if one else null()).alias(f"column_{n}") for n, one in enumerate(own)]

    def keys_of(table: pa.Table, number: int, sought: Sought) -> pa.RecordBatch:
        (owners, keys), is_given = sought.keys(
            lambda name: field_text(sought.spec, table.column(read.index(name)).chunk(0))
        )
        unreadable = np.setdiff1d(np.flatnonzero(is_given), owners)
        keys = pa.concat_arrays([grouped(sought.spec, keys), pa.nulls(len(unreadable), keys.type)])
        return pa.record_batch(
            {
                _ROW: table[_ROW].chunk(0).take(np.r_[owners, unreadable]),
                "sought": np.full(len(keys), number, np.int64),
                "identifies": np.full(len(keys), sought.is_identifying),
                "key": keys,
            }
        )

    def all_keys(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for table in _tables(batches):
            yield from (keys_of(table, *one) for one in enumerate(wanted))

    schema = f"{_ROW} long, sought long, identifies boolean, key string"
    return rows.select(*columns, _ROW).mapInArrow(all_keys, schema).distinct()


def held_keys(records: DataFrame, fields: Sequence[Field], owner: str = MATCH_KEY) -> DataFrame:
    """Out: the `owner` column, and key."""

    def all_keys(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in (table.to_batches()[0] for table in _tables(batches)):
            for spec in fields:
                owners, keys = search_keys.stored_keys(spec, batch.column)
                columns = {owner: batch[owner].take(owners), "key": grouped(spec, keys)}
                yield pa.record_batch(columns)

    names = [name for spec in fields for name in search_keys.stored_columns(spec)]
    # A store of the first release has no columns of shared values.
    columns = (F.col(name) if name in records.columns else null().alias(name) for name in names)
    schema = f"{owner} string, key string"
    return records.select(owner, *columns).mapInArrow(all_keys, schema)


def grouped(spec: Field, keys: pa.Array) -> pa.Array:
    return pc.utf8_replace_slice(keys, 0, 0, f"{group_of(spec)}\n")


def _tables(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    return (plain_table(pa.Table.from_batches([one])) for one in batches if len(one))

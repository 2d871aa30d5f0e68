"""The thorough check of a store: every value is read, and the tables must agree with each other."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import CLUSTER_SIZE, MATCH_KEY, RECORD
from matching.engine.delta.tables import DeltaTables
from matching.engine.sql import record_of
from matching.errors import MatchlakeError, StoreDamagedError
from matching.store import health
from matching.store.record_index import read_index
from matching.store.runs import Run, find_run, read_runs
from matching.store.summary import RunSummary, summary_of
from matching.store.tables import (
    FINAL_LINKS,
    GOLDEN_RECORDS,
    LINKS,
    MATCH_KEYS,
    NEAR_LINKS,
    REDIRECTS,
    keyed_pairs,
)


def verify(tables: DeltaTables) -> RunSummary:
    """Changes nothing and takes no lock. Returns the figures of the run that it found whole."""
    last = find_run(tables)
    health.require_whole(tables, last)
    shared = {name: tables.version(name) for name in health.SHARED_TABLES if tables.exists(name)}
    if damage := _unreadable(tables, shared):
        raise StoreDamagedError(tables.location, damage)
    if damage := _unreadable(tables, last.table_versions) or _disagreements(tables, last):
        raise StoreDamagedError(tables.location, damage, health.whole_run_before(tables, last))
    _verify_history(tables, last)
    return replace(summary_of(last).without_work(), published=False)


def _unreadable(tables: DeltaTables, versions: dict[str, int]) -> list[str]:
    with tables.checking_pages():
        return health.findings(partial(tables.read_through, *one) for one in versions.items())


def _disagreements(tables: DeltaTables, run: Run) -> list[str]:
    def count(what: str, rows: DataFrame) -> str | None:
        return f"{what}: {found:,}" if (found := rows.count()) else None

    return health.findings(partial(count, *one) for one in _rows_that_must_not_be(tables, run))


def _rows_that_must_not_be(tables: DeltaTables, run: Run) -> Iterator[tuple[str, DataFrame]]:
    pinned = {name: tables.read(name, version) for name, version in run.table_versions.items()}
    index = read_index(tables, run).select(
        RECORD, F.col(MATCH_KEY).alias("match_key"), F.col(CLUSTER_SIZE).alias("cluster_size")
    )
    keyed = pinned[MATCH_KEYS].withColumn(RECORD, record_of(F.col("source"), F.col("record_id")))
    yield "records that are stored twice", index.groupBy(RECORD).count().where(F.col("count") > 1)
    yield (
        f'records that "{MATCH_KEYS}" lacks, or has under another key',
        index.join(keyed.select(*index.columns), index.columns, "left_anti"),
    )
    clusters = index.groupBy("match_key", "cluster_size").count()
    yield (
        "clusters of another size than stated",
        clusters.where(F.col("count") != F.col("cluster_size")),
    )
    yield (
        "match keys without a golden record",
        clusters.join(pinned[GOLDEN_RECORDS].select("match_key"), "match_key", "left_anti"),
    )
    for name in (name for name in (LINKS, NEAR_LINKS, FINAL_LINKS) if name in pinned):
        ends = keyed_pairs(pinned[name]).select(F.explode(F.array("left", "right")).alias(RECORD))
        yield f'ends in "{name}" that are no record', ends.join(index, RECORD, "left_anti")
    if REDIRECTS in pinned:
        onward = pinned[REDIRECTS].where("key_column = 'match_key' AND match_key IS NOT NULL")
        yield "redirects to no living key", onward.join(clusters, "match_key", "left_anti")


def _verify_history(tables: DeltaTables, last: Run) -> None:
    runs = read_runs(tables)
    abandoned = {run_id for run in runs for run_id in run.state.abandoned_runs}
    for run in runs:
        is_kept = last.state.history_from <= run.run_id < last.run_id
        if is_kept and run.run_id not in abandoned and (damage := health.damage_in(tables, run)):
            raise MatchlakeError(
                f"The latest run of the store {tables.location} is whole, but the earlier run "
                f"{run.run_id} is damaged: {damage[0]}. Restore the store from a backup, or give "
                "up the earlier runs with `matchlake vacuum --keep-days 0`."
            )

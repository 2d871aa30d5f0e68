"""The thorough check of a store: every value is read, and the tables must agree with each other."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import CLUSTER_SIZE, MATCH_KEY, RECORD
from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import together
from matching.engine.sql import id_of, record_of
from matching.errors import MatchlakeError, StoreDamagedError
from matching.store import health
from matching.store.record_index import read_index, read_table
from matching.store.runs import Run, find_run
from matching.store.summary import RunSummary, summary_of
from matching.store.table_names import DERIVED_TABLES, PAST_PREFIX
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
    health.require_whole(tables, last, with_past=False)
    for part in ((tables, last), *health.parts_of(tables, last)):
        _verify(*part)
    return replace(summary_of(last).without_work(), published=False)


def _verify(tables: DeltaTables, last: Run) -> None:
    def unreadable(names: Iterable[str]) -> list[str]:
        found = together(*(partial(health.unreadable, tables, last, name) for name in names))
        return [words for some in found for words in some]

    def refuse(damage: list[str], way_out: str) -> None:
        if damage:
            raise MatchlakeError(
                f"The store {tables.location} is damaged: {'; '.join(damage)}. "
                f"To recover, {way_out}."
            )

    essential = health.essential_tables(last)
    past = {name for name in essential if name.startswith(PAST_PREFIX)}
    shared = {name: tables.version(name) for name in tables.existing(health.SHARED_TABLES)}
    with tables.checking_pages():
        if damage := health.findings(partial(tables.read_through, *one) for one in shared.items()):
            raise StoreDamagedError(tables.location, damage)
        if damage := unreadable(name for name in essential if name not in past):
            raise StoreDamagedError(tables.location, damage, health.whole_run_before(tables, last))
        refuse(unreadable(sorted(past)), health.WITHOUT_THE_PAST)
        refuse(
            unreadable(name for name in last.table_versions if name not in essential),
            "run `matchlake run --store STORE`, which writes a public table again",
        )
    if damage := _disagreements(tables, last):
        raise StoreDamagedError(tables.location, damage, health.whole_run_before(tables, last))


def _disagreements(tables: DeltaTables, run: Run) -> list[str]:
    def count(what: str, rows: DataFrame) -> str | None:
        return f"{what}: {found:,}" if (found := rows.count()) else None

    return health.findings(partial(count, *one) for one in _rows_that_must_not_be(tables, run))


def _rows_that_must_not_be(tables: DeltaTables, run: Run) -> Iterator[tuple[str, DataFrame]]:
    pinned = {
        name: tables.read(name, health.version_to_read(tables, run, name))
        for name in DERIVED_TABLES
        if name in run.table_versions
    }
    if (near := read_table(tables, run, NEAR_LINKS)) is not None:
        pinned[NEAR_LINKS] = near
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
    for name in run.groupings:
        grouped = read_index(tables.within(name), run.within(name)).select(
            id_of().alias("match_key")
        )
        lacking = clusters.join(grouped, "match_key", "left_anti")
        yield f'match keys that the grouping "{name}" lacks', lacking
    for name in (name for name in (LINKS, NEAR_LINKS, FINAL_LINKS) if name in pinned):
        ends = keyed_pairs(pinned[name]).select(F.explode(F.array("left", "right")).alias(RECORD))
        yield f'ends in "{name}" that are no record', ends.join(index, RECORD, "left_anti")
    if REDIRECTS in pinned:
        onward = pinned[REDIRECTS].where("key_column = 'match_key' AND match_key IS NOT NULL")
        yield "redirects to no living key", onward.join(clusters, "match_key", "left_anti")

"""Removing records from a store and from all its history.

An erase publishes a run without the records, makes the holders forget them, and last deletes the
old files. Until then the records can be found in the history, so a failed erase can be repeated.
"""

import shutil
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import MATCH_KEY, RECORD
from matching.engine.delta.tables import DeltaTables
from matching.engine.sql import record_of
from matching.errors import ActionError, MatchlakeError, StoreDamagedError
from matching.pipeline.flow import run_job
from matching.pipeline.job import make_job
from matching.pipeline.plan import PARTIAL
from matching.pipeline.records.index import ADDED, REMOVED, UPDATED
from matching.policy.loading import policy_from_json
from matching.sources.intake import Input
from matching.store import erased_records
from matching.store.holders import HOLDER_TABLES, HOLDERS
from matching.store.publishing import moved_tables, write_tables
from matching.store.record_index import read_index
from matching.store.record_names import RecordName, only_record, records_called, spelled
from matching.store.runs import Run, find_run
from matching.store.summary import RunSummary, stored_figures, summary_of
from matching.store.tables import MATCH_KEYS, RECENT_RECORDS, RECORDS, RESULT_TABLES
from matching.store.writing import Writing, writing

_ERASE = "erase"
_UNDROP = (
    "A catalog may keep dropped tables for a while (Unity Catalog does, for 7 days). Until then "
    "the scratch tables of earlier runs, which hold records, can be brought back."
)


def erase(
    tables: DeltaTables, names: Sequence[RecordName], match_keys: Sequence[str] = ()
) -> RunSummary:
    """Deletes records, rebuilds their clusters, and removes every earlier version of the tables."""
    if not (names or match_keys):
        raise MatchlakeError("Name the records to erase, or their match key.")
    find_run(tables)
    tables.require_vacuum()
    with writing(tables) as store:
        last = store.last_run
        assert last
        members = _members(tables, last, match_keys) if match_keys else {}
        unknown = sorted(set(match_keys) - set(members.values()))
        wanted = [*map(spelled, names), *members]
        present = records_called(read_index(tables, last), wanted) if wanted else {}
        found = _with_former_records(tables, last, wanted, present) if wanted else {}
        is_unknown = unknown or not set(wanted) <= set(found)
        if is_unknown and last.kind == _ERASE and not moved_tables(tables, last.table_versions):
            _purge(store, [])  # That erase may have died among its last files.
        if unknown:
            raise MatchlakeError(
                f'No record has the match key "{unknown[0]}". If it was merged into another, '
                "the table `redirects` has its successor."
            )
        keys = sorted({only_record(name, found) for name in wanted})
        try:
            stored = sorted(set().union(*present.values()))
            summary = _delete(store, last, stored) if stored else _end_history(store, last)
        except ActionError:  # The run stands.
            _purge(store, keys)
            raise
        _purge(store, keys)
        return replace(summary, warnings=summary.warnings + [_UNDROP] * bool(tables.schema))


def readmit(tables: DeltaTables, names: Sequence[RecordName]) -> None:
    """Lets runs take erased records again."""
    sources = find_run(tables).statistics["sources"]
    with writing(tables):
        erased_records.readmit(tables, names, sources)


def _members(tables: DeltaTables, last: Run, match_keys: Sequence[str]) -> dict[str, str]:
    """The records of these keys, each with its key. A deleted one has the last that it had."""
    index = read_index(tables, last).select(RECORD, F.col(MATCH_KEY).alias("match_key"))
    members: dict[str, str] = {}
    later = index.limit(0)

    def look_in(keys: DataFrame) -> None:
        nonlocal later
        own = keys.where(F.col("match_key").isin(list(match_keys)))
        members.update(own.join(later, RECORD, "left_anti").collect())
        later = index.unionByName(keys)

    look_in(index)
    _search_history(tables, last, look_in)
    return members


def _with_former_records(
    tables: DeltaTables, last: Run, names: Collection[str], present: dict[str, set[str]]
) -> dict[str, set[str]]:
    """What each name fits, now or ever. An id that fits two records must erase neither."""
    found = defaultdict(set, {name: set(keys) for name, keys in present.items()})

    def look_in(records: DataFrame) -> None:
        for name, keys in records_called(records.toDF(RECORD), names).items():
            found[name] |= keys

    for records in _lasting_traces(tables, last):
        look_in(records)
    _search_history(tables, last, lambda keys: look_in(keys.select(RECORD)))
    return dict(found)


def _search_history(tables: DeltaTables, last: Run, look_in: Callable[[DataFrame], None]) -> None:
    """Shows each version of the records' match keys, the newest first."""
    oldest = find_run(tables, last.state.history_from).table_versions[MATCH_KEYS]
    record = record_of(F.col("source"), F.col("record_id")).alias(RECORD)
    for version in range(tables.version(MATCH_KEYS), -1, -1):
        try:
            with tables.reading(MATCH_KEYS):
                look_in(tables.read(MATCH_KEYS, version).select(record, "match_key"))
        except StoreDamagedError:
            # Files can outlast their runs, so the search ends only where the files do.
            if version < oldest:
                break


def _lasting_traces(tables: DeltaTables, last: Run) -> Iterator[DataFrame]:
    """Where the key of a deleted record stays even after a vacuum."""
    if RECENT_RECORDS in last.table_versions:
        for name in (RECORDS, RECENT_RECORDS):
            yield tables.read(name, last.table_versions[name]).select(RECORD)
    for holder in HOLDERS:
        if holder.records and (not holder.table or tables.exists(holder.table)):
            yield holder.records(tables)


def _delete(store: Writing, last: Run, keys: list[str]) -> RunSummary:
    doomed = store.tables.spark.createDataFrame(pd.DataFrame({RECORD: keys}))
    job = make_job(
        store.tables,
        last,
        policy_from_json(last.state.policy),
        [Input(doomed, _ERASE, deletes=True)],
        store.scratch.hold,
        changes=True,
    )
    return run_job(store, replace(job, scope=PARTIAL), _ERASE)


def _end_history(store: Writing, last: Run) -> RunSummary:
    """For records that are deleted already. Only the index may still have rows of theirs."""
    kept, frames = dict(last.table_versions), {}
    if kept.pop(RECENT_RECORDS, None) is not None:
        frames[RECORDS] = read_index(store.tables, last)
    versions = write_tables(store.tables, kept, frames)
    changes = dict.fromkeys((ADDED, UPDATED, REMOVED), 0)
    run = replace(
        last,
        run_id=last.run_id + 1,
        kind=_ERASE,
        statistics=stored_figures(replace(summary_of(last).without_work(), changes=changes)),
        state=replace(last.state, history_from=last.run_id + 1, recent_records=0),
    )
    return summary_of(store.publish(run, versions))


def _purge(store: Writing, keys: list[str]) -> None:
    tables = store.tables
    store.scratch.clear(everyones=True)
    with tables.appending():
        for holder in HOLDERS if keys else ():
            holder.forget(tables, keys)
        rewritten = tables.existing(HOLDER_TABLES)
        for name in rewritten:
            tables.write_receipt(name)
        tables.vacuum(rewritten, 0)
    written = tables.existing(RESULT_TABLES)
    if tables.folder:
        # A run that died in a table's first write left files that no log knows.
        for name in set(RESULT_TABLES) - set(written):
            shutil.rmtree(tables.folder / name, ignore_errors=True)
    tables.vacuum([name for name in written if name != MATCH_KEYS], 0)
    # Last, since a repeated erase finds the records here.
    tables.vacuum([MATCH_KEYS], 0)

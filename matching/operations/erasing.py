"""Removing records from a store and from all its history.

One run deletes the records, takes them out of every earlier run, and makes the holders forget
them. Then the old files are deleted. Until that is done, an erase that failed can be repeated.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import MATCH_KEY, RECORD, TO_RUN
from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import union
from matching.errors import ActionError, MatchlakeError
from matching.operations.erased_members import erase_from_groupings
from matching.pipeline.flow import run_job
from matching.pipeline.job import make_job
from matching.pipeline.plan import PARTIAL
from matching.policy.loading import policy_from_json
from matching.sources.intake import Input
from matching.store import erased_records, erased_writes, tidying
from matching.store.draft import Draft
from matching.store.erased_versions import erase_versions
from matching.store.holders import HOLDER_TABLES, HOLDERS, remove_lookup_copies
from matching.store.publishing import snapshot_of
from matching.store.record_index import read_index
from matching.store.record_names import (
    RecordName,
    only_record,
    records_called,
    show_record,
    spelled,
)
from matching.store.review import open_links
from matching.store.runs import Run, find_run
from matching.store.summary import RunSummary
from matching.store.table_names import RECORDS, VERSIONED
from matching.store.writing import ERASE, Writing, writing

_MAX_NAMED = 20
_UNDROP = (
    "A catalog may keep dropped tables for a while (Unity Catalog does, for 7 days). Until then "
    "the scratch tables of earlier runs, which hold records, can be brought back."
)


def erase(
    tables: DeltaTables, names: Sequence[RecordName], match_keys: Sequence[str] = ()
) -> RunSummary:
    """Deletes records, rebuilds their clusters, and removes every earlier version of them."""
    if not (names or match_keys):
        raise MatchlakeError("Name the records to erase, or their match key.")
    find_run(tables)
    tables.require_vacuum(RECORDS)
    with writing(tables) as store:
        last, draft, index = store.last_run, store.draft, VERSIONED[RECORDS]
        assert last
        every = (draft.versions(index, number) for number in draft.generations(index))
        versions = union(one.select(RECORD, MATCH_KEY, TO_RUN) for one in every)
        members = _members(versions, match_keys) if match_keys else {}
        written, promised = erased_writes.traces(tables, last, match_keys)
        members = promised | members
        if unknown := sorted(set(match_keys) - {*members.values(), *promised.values()}):
            if last.kind == ERASE:
                tidying.purge(tables, last)  # That erase may have died among its last files.
            raise MatchlakeError(
                f'No record has the match key "{unknown[0]}". If it was merged into another, '
                "the table `redirects` has its successor."
            )
        wanted = [spelled(name) for name in names]
        found = _called(tables, last, [versions, *written], wanted) if wanted else {}
        keys = sorted({*members, *(only_record(name, found) for name in wanted)})
        warnings = _look_alikes(tables, last, keys) + [_UNDROP] * bool(tables.schema)
        draft.writes_whole = True
        erase_from_groupings(store, versions, keys)
        store.finish = lambda draft: _forget(store, draft, keys)
        try:
            summary = _delete(store, last, keys)
        except ActionError:  # The run stands.
            _purge(store)
            raise
        _purge(store)
        return replace(summary, warnings=summary.warnings + warnings)


def readmit(tables: DeltaTables, names: Sequence[RecordName]) -> None:
    """Lets runs take erased records again."""
    sources = find_run(tables).statistics["sources"]
    with writing(tables):
        erased_records.readmit(tables, names, sources)


def _members(versions: DataFrame, match_keys: Sequence[str]) -> dict[str, str]:
    """The records of these keys, each with its key. A deleted one has the last that it had."""
    is_wanted = F.col(MATCH_KEY).isin(list(match_keys))
    own = versions.join(versions.where(is_wanted).select(RECORD), RECORD, "left_semi")
    latest = own.groupBy(RECORD).agg(F.max_by(MATCH_KEY, TO_RUN).alias(MATCH_KEY))
    return dict(latest.where(is_wanted).collect())


def _called(
    tables: DeltaTables, last: Run, named: list[DataFrame], names: Collection[str]
) -> dict[str, set[str]]:
    """What each name fits, now or ever. An id that fits two records must erase neither."""
    traces = [one.records(tables) for one in HOLDERS if one.records and tables.exists(one.table)]
    known = union(one.toDF(RECORD) for one in (*(one.select(RECORD) for one in named), *traces))
    found = records_called(known, names)
    # An erase that died among its files is repeated with the same names.
    again = erased_records.erased_called(
        tables, set(names) - set(found), last.statistics["sources"]
    )
    return found | {name: keys for name, keys in again.items() if keys}


def _look_alikes(tables: DeltaTables, last: Run, keys: list[str]) -> list[str]:
    """Names the records that wait for review beside these, as they may be the same person's."""
    doomed = F.broadcast(tables.spark.createDataFrame(pd.DataFrame({"left": keys})))
    pairs = open_links(snapshot_of(tables, last), None).select("left", "right")
    both = union([pairs, pairs.select("right", "left").toDF("left", "right")])
    found = {row[0] for row in both.join(doomed, "left", "left_semi").select("right").collect()}
    if not (others := sorted(found - set(keys))):
        return []
    named = ", ".join(map(show_record, others[:_MAX_NAMED])) + ", …" * (len(others) > _MAX_NAMED)
    return [
        f"Not erased, though they look alike and were not merged for want of certainty: {named}. "
        "If they are of the same person, erase them too."
    ]


def _delete(store: Writing, last: Run, keys: list[str]) -> RunSummary:
    doomed = store.tables.spark.createDataFrame(pd.DataFrame({RECORD: keys}))
    if read_index(store.tables, last).join(F.broadcast(doomed), RECORD, "left_semi").isEmpty():
        store.draft.write(last.run_id + 1, {})
        return store.publish_again(ERASE)
    job = make_job(
        store.tables,
        last,
        policy_from_json(last.state.policy),
        [Input(doomed, ERASE, deletes=True)],
        store.scratch.hold,
        changes=True,
    )
    return run_job(store, replace(job, scope=PARTIAL), ERASE)


def _forget(store: Writing, draft: Draft, keys: list[str]) -> None:
    erase_versions(draft, keys, store.scratch.hold)
    for name in list(draft.run.table_versions):
        draft.restore(name)
    tables = store.tables
    with tables.appending():
        for holder in HOLDERS:
            holder.forget(tables, keys)
        erased_writes.forget(tables, keys)  # Now that no more can be put.
        rewritten = tables.existing(HOLDER_TABLES)
        for name in rewritten:
            tables.write_receipt(name)
        tables.vacuum(rewritten, 0)


def _purge(store: Writing) -> None:
    store.scratch.clear(everyones=True)
    remove_lookup_copies(store.tables)
    tidying.purge(store.tables, find_run(store.tables))

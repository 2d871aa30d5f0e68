"""Removing records from a store and from all its history."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from matching.columns import RECORD
from matching.nights.stage.changed_records import PARTIAL
from matching.policy.loading import policy_from_json
from matching.sources.intake import Input
from matching.store.delta import DeltaTables
from matching.store.holders import HOLDER_TABLES, HOLDERS
from matching.store.publishing import snapshot_of
from matching.store.record_names import RecordName, find_records
from matching.store.running import make_job, run_job, writing
from matching.store.runs import find_run
from matching.store.summary import RunSummary
from matching.store.tables import RESULT_TABLES


def erase(tables: DeltaTables, names: Sequence[RecordName]) -> RunSummary:
    """Deletes records, rebuilds their clusters, and removes every earlier version of the tables."""
    find_run(tables)
    with writing(tables) as store:
        last = store.last_run
        assert last
        policy = policy_from_json(last.state.policy)
        records = snapshot_of(tables, last, policy).records
        if last.kind == "erase":
            _purge(tables)  # That erase may have died before its own purge.
        keys = sorted(set(find_records(records, names)))
        for holder in HOLDERS:
            holder.forget(tables, keys)
        doomed = tables.spark.createDataFrame(pd.DataFrame({RECORD: keys}))
        job = make_job(
            tables,
            last,
            policy,
            [Input(doomed, "erase", deletes=True)],
            store.scratch.hold,
            changes=True,
        )
        summary = run_job(store, replace(job, scope=PARTIAL), "erase")
        store.scratch.clear(everyones=True)
        _purge(tables)
        return summary


def _purge(tables: DeltaTables) -> None:
    tables.vacuum([name for name in (*RESULT_TABLES, *HOLDER_TABLES) if tables.exists(name)], 0)

"""A published run's tables, whatever has been written since."""

from functools import cache

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import FROM_RUN, TO_RUN
from matching.engine.delta.tables import DeltaTables
from matching.engine.layers import Layers
from matching.golden.overrides import Override
from matching.policy.loading import Policy, policy_from_json
from matching.store import health
from matching.store.decisions import overrides_in, read_decisions
from matching.store.history import History
from matching.store.record_index import read_index, read_table
from matching.store.run_rows import Run
from matching.store.runs import read_runs
from matching.store.table_names import RECORDS, VERSIONED
from matching.store.tables import Snapshot

# Format 1 has a whole copy for each run, so only a few are searched.
_RUNS_OF_FORMAT_ONE = 5


def snapshot_of(tables: DeltaTables, run: Run, policy: Policy | None = None) -> Snapshot:
    """After an erase, an earlier run lacks the golden records in which the erased had a part."""

    def overrides() -> list[Override]:
        seen = run.state.decisions_seen
        return overrides_in([one for one in read_decisions(tables) if one.number <= seen])

    def layers(name: str) -> Layers | None:
        is_standing = run.keeps_versions and not run.latest
        return History(tables.for_picking(), run).layers(VERSIONED[name]) if is_standing else None

    return Snapshot(
        cache(lambda name: read_table(tables, run, name)),
        policy or policy_from_json(run.state.policy, to_read=True),
        run.state.input_run,
        overrides,
        run.state.fingerprints,
        lambda: _past_records(tables, run),
        cache(layers),
    )


def _past_records(tables: DeltaTables, run: Run) -> list[DataFrame]:
    if run.keeps_versions:
        return History(tables.for_picking(), run.latest or run).past(VERSIONED[RECORDS])
    return [
        read_index(tables, one).withColumns(
            {FROM_RUN: F.lit(one.run_id).cast("long"), TO_RUN: F.lit(one.run_id + 1).cast("long")}
        )
        for one in read_runs(tables, _RUNS_OF_FORMAT_ONE + 1)
        if run.state.history_from <= one.run_id < run.run_id and not health.damage_in(tables, one)
    ]

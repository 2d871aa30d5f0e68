"""All or nothing: write the tables, then commit the row that pins their versions."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timezone
from functools import cache, partial

from pyspark.sql import DataFrame

from matching.engines.frames import together
from matching.policy.loading import Policy, policy_from_json
from matching.store.delta import DeltaTables
from matching.store.record_index import read_index
from matching.store.runs import Run, claim, commit_run
from matching.store.tables import KEY_EVENTS, RECORDS, RESULT_TABLES, Snapshot


def snapshot_of(tables: DeltaTables, run: Run, policy: Policy | None = None) -> Snapshot:
    """The tables as a run pinned them, whatever has been written since."""

    @cache
    def read(name: str) -> DataFrame | None:
        if name == RECORDS:
            return read_index(tables, run)
        return tables.read(name, run.table_versions[name]) if name in run.table_versions else None

    policy = policy or policy_from_json(run.state.policy, to_read=True)
    return Snapshot(read, policy, run.state.input_run)


def write_tables(
    tables: DeltaTables,
    pinned: Mapping[str, int],
    frames: Mapping[str, DataFrame],
    events: DataFrame | None = None,
) -> dict[str, int]:
    """Writes `frames`, appends `events`, and puts every other table back as `pinned` has it.

    That also undoes what a crash left. Returns the versions to pin.
    """
    claim(tables)

    def write(name: str) -> int | None:
        if name in frames:
            tables.replace(name, frames[name])
        elif name in pinned:
            if tables.version(name) != pinned[name]:
                tables.restore(name, pinned[name])
            if name == KEY_EVENTS and events is not None:
                tables.append(name, events)
        elif name == KEY_EVENTS and events is not None:
            tables.replace(name, events)
        else:
            if tables.exists(name) and not tables.read(name).isEmpty():
                tables.replace(name, tables.read(name).limit(0))
            return None
        return tables.version(name)

    versions = together(*(partial(write, name) for name in RESULT_TABLES))
    return {
        name: version
        for name, version in zip(RESULT_TABLES, versions, strict=True)
        if version is not None
    }


def publish(tables: DeltaTables, run: Run, versions: dict[str, int]) -> Run:
    finished = replace(run, table_versions=versions, finished_at=datetime.now(timezone.utc))
    commit_run(tables, finished)
    return finished

"""All or nothing: write the tables, then commit the row that pins their versions."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timezone
from functools import cache, partial

from pyspark.sql import DataFrame

from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import together
from matching.errors import EngineError
from matching.golden.overrides import Override
from matching.policy.loading import Policy, policy_from_json
from matching.store.decisions import overrides_in, read_decisions
from matching.store.record_index import read_index
from matching.store.runs import Run, announce_first_run, claim, commit_run, read_pinned
from matching.store.tables import KEY_EVENTS, RECORDS, RESULT_TABLES, Snapshot


def snapshot_of(tables: DeltaTables, run: Run, policy: Policy | None = None) -> Snapshot:
    """The tables as a run pinned them, whatever has been written since."""

    @cache
    def read(name: str) -> DataFrame | None:
        if name == RECORDS:
            return read_index(tables, run)
        return read_pinned(tables, run, name) if name in run.table_versions else None

    def overrides() -> list[Override]:
        seen = run.state.decisions_seen
        return overrides_in([one for one in read_decisions(tables) if one.number <= seen])

    policy = policy or policy_from_json(run.state.policy, to_read=True)
    return Snapshot(read, policy, run.state.input_run, overrides, run.state.fingerprints)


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
    announce_first_run(tables)

    def write(name: str) -> int | None:
        if name in frames:
            tables.replace(name, frames[name])
        elif name in pinned:
            if tables.has_changed_since(name, pinned[name]):
                tables.restore(name, pinned[name])
            if name == KEY_EVENTS and events is not None:
                tables.append(name, events)
        elif name == KEY_EVENTS and events is not None:
            tables.replace(name, events)
        else:
            tables.empty(name)
            return None
        return tables.version(name)

    versions = together(*(partial(write, name) for name in RESULT_TABLES))
    return {
        name: version
        for name, version in zip(RESULT_TABLES, versions, strict=True)
        if version is not None
    }


def moved_tables(tables: DeltaTables, pinned: Mapping[str, int]) -> list[str]:
    """The tables in which a plain Delta client would find other rows than those pinned."""
    return [name for name, version in pinned.items() if tables.has_changed_since(name, version)]


def publish(tables: DeltaTables, run: Run, versions: dict[str, int]) -> Run:
    """Counts what was written: it must be what the run worked out, and the next run checks it."""

    def take_stock(name: str, version: int) -> int:
        count = tables.rows(name, version)
        if log := tables.log(name):
            log.note_checksums(version)
        return count

    counts = together(*(partial(take_stock, *one) for one in versions.items()))
    rows = dict(zip(versions, counts, strict=True))
    finished = replace(
        run,
        table_versions=versions,
        state=replace(run.state, table_rows=rows),
        finished_at=datetime.now(timezone.utc),
    )
    for name, expected in finished.rows_by_figures().items():
        if rows[name] != expected:
            raise EngineError(
                f'The table "{name}" was written with {rows[name]:,} rows in place of '
                f"{expected:,}, so nothing was published. Check the store with `matchlake verify`."
            )
    commit_run(tables, finished)
    return finished

"""From format 1, in which each run pinned whole tables, to versions of rows.

The old versions stay until a run of the new format is published, so a migration that dies leaves
the old store whole.
"""

from dataclasses import replace
from functools import partial

from matching.engine.frames import together
from matching.store import health
from matching.store.changes import Change
from matching.store.draft import Draft
from matching.store.record_index import read_table
from matching.store.run_rows import Run
from matching.store.runs import read_runs
from matching.store.table_names import VERSIONED


def migrate(draft: Draft, last: Run) -> list[int]:
    """Writes each readable run up to `last` as its changes. Gives the runs that are damaged."""
    tables, damaged = draft.tables, []
    for run in reversed(read_runs(tables)):
        run = replace(run, latest=None)
        if not last.state.history_from <= run.run_id <= last.run_id:
            continue
        if run.run_id < last.run_id and health.damage_in(tables, run):
            damaged.append(run.run_id)
            continue
        jobs = []
        for table in VERSIONED.values():
            rows = read_table(tables, run, table.name)
            jobs.append(
                partial(draft.apply, table, None if rows is None else Change(rows), run.run_id)
            )
        together(*jobs)
    return damaged

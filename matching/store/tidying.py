"""Keeps a store small. History is rows, so old files serve only the readers still at work."""

import math
import shutil
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timezone
from itertools import count, takewhile

from matching.engine.delta.log import GROUPINGS
from matching.engine.delta.properties import CHANGE_FEED, DELETION_VECTORS, PROPERTIES, RETENTION
from matching.engine.delta.tables import DeltaTables
from matching.errors import MatchlakeError
from matching.store.draft import Draft
from matching.store.health import SHARED_TABLES, parts_of
from matching.store.locks import LOCK
from matching.store.run_rows import Run
from matching.store.runs import read_runs
from matching.store.table_names import DERIVED_TABLES, KEY_EVENTS, PAST_PREFIX, VERSIONED

# The runs whose files stay. The private tables are most of a store, and only Matchlake reads them.
KEPT_RUNS, _KEPT_PRIVATE_RUNS = 3, 2
# Delta's VACUUM costs jobs and commits, and compacting writes much of the history again.
_RUNS_BETWEEN_VACUUMS, _RUNS_BETWEEN_COMPACTIONS = 10, 100
# Stewards write without the store's lock, so files that they have just begun must stay.
_HOURS_OF_SHARED_TABLES = 1
# Delta's own default. A change feed is read from old files.
_HOURS_OF_A_CHANGE_FEED = 7 * 24


def compact(draft: Draft, run_id: int, now: bool = False) -> None:
    """Before a run is published, and only now and then."""
    for name in list(draft.run.table_versions):
        grows = name == KEY_EVENTS or name.startswith(PAST_PREFIX)
        if grows and (now or run_id % _RUNS_BETWEEN_COMPACTIONS == 0):
            draft.compact(name)
        elif now or run_id % _RUNS_BETWEEN_VACUUMS == 0:
            draft.restore(name)


def after_run(tables: DeltaTables, run: Run) -> list[str]:
    """The run stands whatever happens here, so a failure is only a warning."""
    is_due = run.run_id % _RUNS_BETWEEN_VACUUMS == 0
    try:
        if tables.folder or is_due:
            clear(tables, read_runs(tables, KEPT_RUNS) if run.run_id > 1 else [run], is_due)
    except Exception as error:
        return [
            f"The run is published, but old files could not be deleted ({type(error).__name__}). "
            "`matchlake vacuum` tries again, and names the cause."
        ]
    return []


def clear(tables: DeltaTables, kept: Sequence[Run], by_vacuum: bool) -> None:
    """Deletes the files that none of these runs needs. The first of them is the latest.

    `by_vacuum` does so also where it takes Delta's VACUUM. The tables must then be as pinned.
    """
    kept = [run for run in kept if run.run_id >= kept[0].state.last_erase]
    for name in kept[0].state.groupings:
        parts = [run.within(name) for run in kept if name in run.state.groupings]
        clear(tables.within(name), parts, by_vacuum)
    by_hours: dict[int | None, list[str]] = defaultdict(list)
    for name in tables.existing(_run_tables(tables, kept[0])):
        if by_vacuum and name not in kept[0].table_versions:
            tables.empty(name)
        properties = tables.properties(name)
        own = kept if name in (KEY_EVENTS, *DERIVED_TABLES) else kept[:_KEPT_PRIVATE_RUNS]
        if properties.get(RETENTION) != PROPERTIES[RETENTION]:
            by_hours[None].append(name)
        elif not _clear_folder(tables, name, own):
            has_feed = properties.get(CHANGE_FEED, "").lower() == "true"
            by_hours[max(_hours_to_keep(own), _HOURS_OF_A_CHANGE_FEED * has_feed)].append(name)
    if not by_vacuum:
        return
    for retention, names in by_hours.items():
        tables.vacuum(names, retention)
    shared = tables.existing(SHARED_TABLES)
    for name in shared:
        with tables.appending():
            tables.compact(name)
            tables.write_receipt(name)
    tables.vacuum(shared + tables.existing([LOCK]), _HOURS_OF_SHARED_TABLES)


def purge(tables: DeltaTables, run: Run) -> None:
    """Deletes every file that the latest run does not need, whatever retention an owner has set."""
    for part in parts_of(tables, run):
        purge(*part)
    for folder in tables.folder.glob(f"{GROUPINGS}/*") if tables.folder else ():
        if folder.name not in run.state.groupings:  # The only run that had it died.
            shutil.rmtree(folder)
    names = _run_tables(tables, run)
    written = tables.existing(names)
    if tables.folder:  # A run that died in a table's first write left files that no log knows.
        for name in set(names) - set(written):
            shutil.rmtree(tables.folder / name, ignore_errors=True)
    for name in set(written) - set(run.table_versions):
        tables.empty(name)
    for name in written:
        pinned = run.table_versions.get(name)
        if pinned is not None and tables.has_changed_since(name, pinned):
            raise MatchlakeError("A run has died since the erase. Run again, and repeat the erase.")
    tables.vacuum([name for name in written if not _clear_folder(tables, name, [run])], 0)


def _clear_folder(tables: DeltaTables, name: str, kept: Sequence[Run]) -> bool:
    """False where it takes Delta's VACUUM: the table is no folder, or has other kinds of files."""
    log, properties = tables.log(name), tables.properties(name)
    if not log or {CHANGE_FEED, DELETION_VECTORS} & set(properties):
        return False
    log.delete_files_but_for(run.table_versions[name] for run in kept if name in run.table_versions)
    return True


def _run_tables(tables: DeltaTables, run: Run) -> list[str]:
    """Every table that runs write, with those that only a run which died may have begun."""
    names = [KEY_EVENTS, *DERIVED_TABLES]
    for table in VERSIONED.values():
        known = len((run.state.generations or {}).get(table.name, []))
        names += [table.base, table.recent, *map(table.past, range(1, known + 1))]
        names += takewhile(tables.exists, map(table.past, count(known + 1)))
        names.append(table.past(known + 1))
    return list(dict.fromkeys(names))


def _hours_to_keep(kept: Sequence[Run]) -> int:
    """The retention that spares a run and all after it: their files were in use when it ended.

    Delta counts whole hours. One more allows for a slow vacuum, and for clocks that differ.
    """
    assert kept[-1].finished_at
    age = (datetime.now(timezone.utc) - kept[-1].finished_at).total_seconds() / 3600
    return math.ceil(max(age, 0)) + 1 if kept[1:] else 0

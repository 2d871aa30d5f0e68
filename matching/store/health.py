"""The check that a store makes of itself before it writes. Of a local folder it decodes no rows."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import together
from matching.errors import MatchlakeError, StoreDamagedError
from matching.store.decisions import read_decisions
from matching.store.history import check_rows
from matching.store.holders import HOLDER_TABLES
from matching.store.record_index import read_index
from matching.store.runs import Run, read_runs
from matching.store.table_names import (
    DECISIONS,
    DERIVED_TABLES,
    KEY_EVENTS,
    PAST_PREFIX,
    POLICIES,
    RECORDS,
    RUNS,
)

# No run pins these, and people write them without the store's lock.
SHARED_TABLES = (*HOLDER_TABLES, POLICIES, RUNS)

WITHOUT_THE_PAST = (
    "restore the store from a backup, or give up the earlier runs with `matchlake vacuum "
    "--keep-days 0`"
)

# Damage is reported at once, so the search for a run to go back to is short.
_MAX_RUNS_TO_TRY = 10


def parts_of(tables: DeltaTables, run: Run) -> list[tuple[DeltaTables, Run]]:
    """Each grouping's tables, with its part in the run."""
    return [(tables.within(name), run.within(name)) for name in run.state.groupings]


def require_whole(tables: DeltaTables, last: Run, with_past: bool = True) -> None:
    require_recoverable(tables, last)
    names = essential_tables(last)
    past = [name for name in names if name.startswith(PAST_PREFIX)]
    if damage := damage_in(tables, last, (name for name in names if name not in past)):
        raise StoreDamagedError(tables.location, damage, whole_run_before(tables, last))
    if with_past and (damage := damage_in(tables, last, past)):
        raise MatchlakeError(
            f"The store {tables.location} is damaged: {damage[0]}. To recover, {WITHOUT_THE_PAST}."
        )
    for part in parts_of(tables, last):
        require_whole(*part, with_past)


def require_recoverable(tables: DeltaTables, last: Run) -> None:
    """Checks what no rollback would replace: the tables' logs, and the tables that no run pins."""
    names = {*last.table_versions, *DERIVED_TABLES}
    checks = [partial(_check_log, tables, name, last) for name in sorted(names)]
    shared = [DECISIONS] if tables.outer else SHARED_TABLES
    checks += [partial(_check_shared, tables, name, last) for name in shared]
    if damage := findings([*checks, partial(_check_decisions, tables, last)]):
        raise StoreDamagedError(tables.location, damage)


def essential_tables(run: Run) -> list[str]:
    """Those of a run's tables that cannot be written again from the others."""
    derived = DERIVED_TABLES if run.keeps_versions else ()
    return sorted(name for name in run.table_versions if name not in derived)


def damage_in(tables: DeltaTables, run: Run, names: Iterable[str] | None = None) -> list[str]:
    """What is wrong with the versions that a run pinned; by default, of its essential tables."""
    if names is None:
        within = (words for part in parts_of(tables, run) for words in damage_in(*part))
        return [*damage_in(tables, run, essential_tables(run)), *within]
    return findings(partial(_check_pinned, tables, name, run) for name in names)


def unreadable(tables: DeltaTables, run: Run, name: str) -> list[str]:
    """This one does read every row."""

    def read_through() -> None:
        version = version_to_read(tables, run, name)
        if log := tables.log(name):
            log.check(version, thorough=True)
        tables.read_through(name, version)

    return damage_in(tables, run, [name]) or findings([read_through])


def version_to_read(tables: DeltaTables, run: Run, name: str) -> int:
    """The owner of a public table may have compacted it, and vacuumed the pinned version."""
    pinned = run.table_versions[name]
    if name not in (KEY_EVENTS, *DERIVED_TABLES):
        return pinned
    if not tables.exists(name):
        raise StoreDamagedError(tables.location, [f'the table "{name}" is missing'])
    return pinned if tables.has_changed_since(name, pinned) else tables.version(name)


def whole_run_before(tables: DeltaTables, last: Run) -> int | None:
    for run in read_runs(tables, _MAX_RUNS_TO_TRY + 1)[1:]:
        is_kept = run.run_id >= last.state.purged_before
        if is_kept and run.run_id not in last.state.abandoned_runs and not damage_in(tables, run):
            return run.run_id
    return None


def findings(checks: Iterable[Callable[[], str | None]]) -> list[str]:
    """A check tells of damage by returning its words, or by meeting it."""

    def finding(check: Callable[[], str | None]) -> list[str]:
        try:
            return [words] if (words := check()) else []
        except StoreDamagedError as error:
            return error.findings

    found = together(*(partial(finding, check) for check in checks))
    return list(dict.fromkeys(words for some in found for words in some))


def _check_pinned(tables: DeltaTables, name: str, run: Run) -> str | None:
    version = version_to_read(tables, run, name)
    if log := tables.log(name):
        # The past only grows, and a night must not.
        log.check(version, thorough=not name.startswith(PAST_PREFIX))
    check_rows(tables, run, name, version)
    if name == RECORDS and run.rows_of(name) is None:
        rows, expected = (
            read_index(tables, replace(run, latest=None)).count(),
            run.statistics["records"],
        )
        if rows != expected:
            return f"the index has {rows:,} records, where run {run.run_id} left {expected:,}"
    return None


def _check_log(tables: DeltaTables, name: str, last: Run) -> str | None:
    """The next write builds on the newest version, which after a crash is not the pinned one."""
    pinned = last.table_versions[name] if name in essential_tables(last) else None
    if not tables.exists(name):
        return None if pinned is None else f'the table "{name}" is missing, or its log is'
    newest = tables.version(name)
    if pinned is not None and newest < pinned:
        return f'the log of the table "{name}" ends before version {pinned} of run {last.run_id}'
    if log := tables.log(name):
        log.files(newest)
    return None


def _check_shared(tables: DeltaTables, name: str, last: Run) -> str | None:
    if (log := tables.log(name)) and log.is_gone():
        return f'the log of the table "{name}" is missing'
    rows = tables.rows(name, tables.version(name)) if tables.exists(name) else 0
    if name == RUNS and rows != last.run_id:
        return f'the table "{RUNS}" has {rows:,} rows for {last.run_id:,} runs'
    return None


def _check_decisions(tables: DeltaTables, last: Run) -> str | None:
    """Decisions are numbered from 1, and even an erased one keeps its row."""
    numbers = {one.number for one in read_decisions(tables)}
    lost = set(range(1, max([last.state.decisions_seen, *numbers]) + 1)) - numbers
    return f"decision {min(lost)} is missing" if lost else None

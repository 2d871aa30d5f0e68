"""The check that a store makes of itself before it writes. Of a local folder it decodes no rows."""

from collections.abc import Callable, Iterable
from functools import partial

from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import together
from matching.errors import StoreDamagedError
from matching.store.decisions import read_decisions
from matching.store.holders import HOLDER_TABLES
from matching.store.record_index import read_index
from matching.store.runs import POLICIES, RUNS, Run, check_rows, read_runs
from matching.store.tables import RECORDS, RESULT_TABLES

# No run pins these, and people write them without the store's lock.
SHARED_TABLES = (*HOLDER_TABLES, POLICIES, RUNS)

# Damage is reported at once, so the search for a run to go back to is short.
_MAX_RUNS_TO_TRY = 10


def require_whole(tables: DeltaTables, last: Run) -> None:
    require_recoverable(tables, last)
    if damage := damage_in(tables, last):
        raise StoreDamagedError(tables.location, damage, whole_run_before(tables, last))


def require_recoverable(tables: DeltaTables, last: Run) -> None:
    """Checks what no rollback would replace: the tables' logs, and the tables that no run pins."""
    checks = [partial(_check_log, tables, name, last) for name in RESULT_TABLES]
    checks += [partial(_check_shared, tables, name, last) for name in SHARED_TABLES]
    if damage := findings([*checks, partial(_check_decisions, tables, last)]):
        raise StoreDamagedError(tables.location, damage)


def damage_in(tables: DeltaTables, run: Run) -> list[str]:
    """What is wrong with the versions that a run pinned."""
    return findings(
        partial(_check_pinned, tables, name, run) for name in sorted(run.table_versions)
    )


def unreadable_tables(tables: DeltaTables, run: Run) -> set[str]:
    """This one does read every row."""
    return {
        name
        for name, version in run.table_versions.items()
        if findings([partial(_check_pinned, tables, name, run)])
        or findings([partial(tables.read_through, name, version)])
    }


def whole_run_before(tables: DeltaTables, last: Run) -> int | None:
    earlier = read_runs(tables, _MAX_RUNS_TO_TRY + 1)[1:]
    readable = (run for run in earlier if run.run_id >= last.state.history_from)
    return next((run.run_id for run in readable if not damage_in(tables, run)), None)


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
    if log := tables.log(name):
        log.check(run.table_versions[name], thorough=True)
    check_rows(tables, run, name)
    if name == RECORDS and run.rows_of(name) is None:
        rows, expected = read_index(tables, run).count(), run.statistics["records"]
        if rows != expected:
            return f"the index has {rows:,} records, where run {run.run_id} left {expected:,}"
    return None


def _check_log(tables: DeltaTables, name: str, last: Run) -> str | None:
    """The next write builds on the newest version, which after a crash is not the pinned one."""
    pinned = last.table_versions.get(name)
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

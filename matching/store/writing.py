"""Before a run: take the store, and gather what the job needs from it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from matching.engine.delta.tables import DeltaTables
from matching.engine.scratch import Scratch
from matching.errors import MatchlakeError
from matching.store import health, publishing
from matching.store.locks import Confirm, locked
from matching.store.runs import Run, latest_run
from matching.store.tables import RESULT_TABLES


@dataclass(frozen=True)
class Writing:
    """A store that this process alone may change."""

    tables: DeltaTables
    last_run: Run | None
    scratch: Scratch
    confirm: Confirm

    def publish(self, run: Run, versions: dict[str, int]) -> Run:
        self.confirm()
        return publishing.publish(self.tables, run, versions)


@contextmanager
def writing(
    tables: DeltaTables,
    check: Callable[[DeltaTables, Run], None] = health.require_whole,
    needs_room: bool = True,
) -> Iterator[Writing]:
    if not tables.folder:
        latest_run(tables)  # A lease is a table: none may be written where the store is not ours.
    elif tables.folder.is_file():
        raise MatchlakeError(f"The store {tables.folder} is a file. Name a new or empty folder.")
    with locked(tables, needs_room) as confirm:
        if last_run := latest_run(tables):
            check(tables, last_run)
        tables.require_writable((*RESULT_TABLES, *health.SHARED_TABLES))
        with Scratch(tables.spark, tables, writer=True) as scratch:
            yield Writing(tables, last_run, scratch, confirm)

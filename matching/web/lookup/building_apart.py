"""Builds a large index in a process of its own.

A worker that built it would keep some of the memory, and keep its requests waiting meanwhile.
"""

import multiprocessing
import signal
from multiprocessing.connection import Connection
from pathlib import Path

from matching.errors import MatchlakeError
from matching.lookup.building import build_index
from matching.store.run_rows import Run
from matching.web.lookup.orphans import end_with_parent

# A smaller index is built in less time than a process takes to start.
_MIN_RECORDS = 100_000


def build_apart(folder: Path, store: Path, run: Run) -> None:
    """As `build_index`, and raises what that raises."""
    if run.statistics["records"] < _MIN_RECORDS:
        return build_index(folder, store, run)
    spawning = multiprocessing.get_context("spawn")
    outcome, sender = spawning.Pipe(duplex=False)
    builder = spawning.Process(target=_build, args=(sender, folder, store, run), daemon=True)
    with outcome:
        with sender:
            builder.start()
        try:
            error = outcome.recv()
        except EOFError:
            error = MatchlakeError(
                "The process that builds the index for lookups was ended. Check that the machine "
                "has memory to spare."
            )
    builder.join()
    if error:
        raise error


def _build(outcome: Connection, folder: Path, store: Path, run: Run) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with_parent()
    try:
        build_index(folder, store, run)
    except Exception as error:
        outcome.send(error)
    else:
        outcome.send(None)

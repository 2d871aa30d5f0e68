"""Starts the lookup server, with one worker or several.

The lookup's libraries take a second to load, and a process that only watches its workers needs
none of them. So they are imported where they are used.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from matching.errors import MatchlakeError
from matching.web.lookup.orphans import end_with_parent
from matching.web.server import Server

# The token to read with, and the one to write with, if any.
Tokens = tuple[str, str | None]

# Where this names a folder, Prometheus's library has all workers count there.
METRICS_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

# Building an index keeps a worker busy, which uvicorn must not take for a hang.
_SECONDS_TO_RESPOND = 120
_SECONDS_BETWEEN_CHECKS = 0.02
_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"dated": {"format": "%(asctime)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "dated"}},
    "loggers": {
        "matching": {"handlers": ["stderr"], "level": "INFO"},
        "uvicorn": {"handlers": ["stderr"], "level": "WARNING"},
    },
}


def serve(
    store: Path, host: str, port: int, workers: int, tokens: Tokens, announce: Callable[[str], None]
) -> None:
    """Until the process is told to end. `announce` gets the address once it can answer."""
    server = Server(
        partial(_application if workers == 1 else _application_of_worker, store, tokens),
        host,
        port,
        workers=workers,
        log_config=_LOGGING,
        timeout_worker_healthcheck=_SECONDS_TO_RESPOND,
    )
    on_ready = partial(announce, server.address)
    if workers == 1:
        return server.run(on_ready)
    counts = tempfile.TemporaryDirectory(prefix="matchlake-metrics-")
    with server.listener, counts as folder, suppress(KeyboardInterrupt):
        os.environ[METRICS_FOLDER_VARIABLE] = folder
        supervisor = _Supervisor(server, on_ready)
        supervisor.run()
        if supervisor.has_failed:
            _application(store, tokens)  # Raises what the workers met, once for them all.
            raise MatchlakeError("A worker ended as it started. Try --workers 1 to see why.")


class _Supervisor(Multiprocess):
    """Tells when all its workers are ready, and ends if one cannot start."""

    def __init__(self, server: Server, on_ready: Callable[[], None]) -> None:
        super().__init__(server.config, sockets=[server.listener])
        self._on_ready = on_ready
        self.has_failed = False

    def init_processes(self) -> None:
        super().init_processes()
        while not all(one.is_ready(timeout=1) for one in self.processes):
            self.handle_signals()
            if self.should_exit.wait(_SECONDS_BETWEEN_CHECKS):
                return self._abandon()
            if any(one.exitcode is not None for one in self.processes):
                self.has_failed = not self.signal_queue  # Ctrl-C reaches the workers too.
                return self._abandon()
        self._on_ready()

    def _abandon(self) -> None:
        self.should_exit.set()
        for one in self.processes:
            one.kill()  # If only asked to end, one that builds the index would finish that first.


def _application(store: Path, tokens: Tokens) -> ASGIApp:
    from matching.web.lookup.worker import lookup_application

    return lookup_application(store, *tokens)


def _application_of_worker(store: Path, tokens: Tokens) -> ASGIApp:
    """Fails in silence. At the start the parent says why; later the other workers' log does."""
    end_with_parent()
    try:
        return _application(store, tokens)
    except MatchlakeError:
        sys.exit(1)

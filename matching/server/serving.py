"""Starts uvicorn on a socket of its own, with one worker or several."""

import os
import socket
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import uvicorn
from uvicorn.supervisors import Multiprocess

from matching.errors import MatchlakeError
from matching.lookup.building import open_index
from matching.server.metrics import SHARED_FOLDER_VARIABLE
from matching.server.worker import application

# Longer than proxies keep an idle connection, so that none is closed just as they use it.
_IDLE_SECONDS = 75
# Building an index keeps a worker busy, which uvicorn must not take for a hang.
_SECONDS_TO_RESPOND = 120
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
    store: Path, host: str, port: int, workers: int, token: str, announce: Callable[[str], None]
) -> None:
    """Until the process is told to end. `announce` gets the address once the index is built."""
    config = uvicorn.Config(
        partial(application, store, token),
        factory=True,
        workers=workers,
        ws="none",
        log_config=_LOGGING,
        access_log=False,  # A path holds a record's id.
        server_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_worker_healthcheck=_SECONDS_TO_RESPOND,
    )
    with _bound(host, port) as listener, suppress(KeyboardInterrupt):
        if workers == 1:
            config.load()
        else:
            open_index(store)  # What cannot be served is refused here, and not by each worker.
        listener.listen()
        name = f"[{host}]" if ":" in host else host
        announce(f"http://{name}:{listener.getsockname()[1]}")
        if workers == 1:
            return uvicorn.Server(config).run([listener])
        with tempfile.TemporaryDirectory(prefix="matchlake-metrics-") as folder:
            os.environ[SHARED_FOLDER_VARIABLE] = folder
            Multiprocess(config, sockets=[listener]).run()


def _bound(host: str, port: int) -> socket.socket:
    # Only where the protocol is named does asyncio send small answers without a delay.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise MatchlakeError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Change --host or --port."
        ) from None
    return listener

"""uvicorn on a socket of its own.

It finds httptools and uvloop by itself. Their speed makes up for what FastAPI adds to a request.
"""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from matching.errors import MatchlakeError

# Longer than proxies keep an idle connection, so that none is closed just as they use it.
_IDLE_SECONDS = 75


class Server:
    """Takes its port at once, so that a taken port is reported before the application is built."""

    def __init__(self, build: Callable[[], ASGIApp], host: str, port: int, **settings: Any) -> None:
        self.listener = _bound(host, port)
        name = f"[{host}]" if ":" in host else host
        self.address = f"http://{name}:{self.listener.getsockname()[1]}"
        settings = {"log_config": None, "log_level": "warning", **settings}
        self.config = uvicorn.Config(
            build,
            factory=True,
            ws="none",
            access_log=False,  # Addresses hold tokens, record ids and values.
            server_header=False,
            proxy_headers=False,  # Or a request could choose the address that it came from.
            timeout_keep_alive=_IDLE_SECONDS,
            **settings,
        )

    def run(self, on_ready: Callable[[], None]) -> None:
        """Until the process is told to end."""
        with self.listener, suppress(KeyboardInterrupt):
            server = self._ready()
            on_ready()
            server.run([self.listener])

    @contextmanager
    def in_background(self) -> Iterator[None]:
        with self.listener:
            server = self._ready()
            thread = Thread(target=server.run, args=[[self.listener]], daemon=True)
            thread.start()
            try:
                yield
            finally:
                server.should_exit = True
                thread.join()

    def _ready(self) -> uvicorn.Server:
        self.config.load()
        self.listener.listen()
        return uvicorn.Server(self.config)


def _bound(host: str, port: int) -> socket.socket:
    if not host.strip():
        raise MatchlakeError("--host is empty. Name an address, such as 127.0.0.1.")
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

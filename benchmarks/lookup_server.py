"""`matchlake serve` as a process of its own on loopback, for benchmarks and tests."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import psutil

MATCHLAKE = [sys.executable, "-c", "from matching.cli.app import main; main()"]
TOKEN = "for-this-machine-only"
WRITE_TOKEN = "for-writes-on-this-machine-only"
_SECONDS_BETWEEN_SAMPLES = 0.2


@dataclass(frozen=True)
class Megabytes:
    """`total` has the mapped pages too, of libraries and of the index, each counted once."""

    own: float
    total: float


@dataclass
class RunningServer:
    process: subprocess.Popen[str]
    port: int = 0
    peak_megabytes: float = 0

    def connect(self) -> closing[HTTPConnection]:
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=300))

    def megabytes(self) -> Megabytes:
        """Of all its processes. Only Linux tells shared pages apart."""
        own = total = 0
        parent = psutil.Process(self.process.pid)
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.Error):
                size = process.memory_full_info()
                own += size.rss - getattr(size, "shared", 0)
                total += getattr(size, "pss", size.rss)
        self.peak_megabytes = max(self.peak_megabytes, total / 2**20)
        return Megabytes(own / 2**20, total / 2**20)


@contextmanager
def serving(
    store: Path, cache: Path, workers: int = 1, writes: bool = False
) -> Iterator[RunningServer]:
    """A server on a free port, once it has answered."""
    command = [*MATCHLAKE, "serve", str(store), "--port", "0", "--workers", str(workers)]
    environment = os.environ | {"MATCHLAKE_TOKEN": TOKEN, "MATCHLAKE_CACHE": str(cache)}
    environment["MATCHLAKE_WRITE_TOKEN"] = WRITE_TOKEN if writes else ""
    with (
        ThreadPoolExecutor(1) as pool,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process,
    ):
        try:
            assert process.stdout
            server, greeting = RunningServer(process), pool.submit(process.stdout.readline)
            while not wait([greeting], _SECONDS_BETWEEN_SAMPLES).done:
                server.megabytes()
            address = re.search(r"127\.0\.0\.1:(\d+)", greeting.result())
            assert address, "The server did not start."
            server.port = int(address[1])
            with server.connect() as connection:
                ask(connection, "/healthz")
            yield server
        finally:
            process.terminate()


def ask(connection: HTTPConnection, path: str, body: Any = None, write: str = "") -> bytes:
    """`write` is PUT or DELETE."""
    method, sent = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
    headers = {"Authorization": f"Bearer {WRITE_TOKEN if write else TOKEN}"}
    connection.request(write or method, path, sent, headers)
    response = connection.getresponse()
    answer = response.read()
    if response.status != 200:
        raise HTTPException(response.status, answer)
    return answer

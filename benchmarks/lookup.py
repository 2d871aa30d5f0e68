"""`matchlake serve` on loopback, with a policy from `init`: start, latency, lists and memory."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.data import TRUTH, customers, kept
from benchmarks.measure import measure
from matching.demo.customers import generate_customers

MATCHLAKE = [sys.executable, "-c", "from matching.cli.app import main; main()"]
TOKEN = "for-this-machine-only"
_WARMING, _SINGLES, _LISTS, _LIST_LENGTH = 20, 500, 8, 500


@dataclass(frozen=True)
class RunningServer:
    process: subprocess.Popen[str]
    port: int

    def connect(self) -> closing[HTTPConnection]:
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=300))

    def megabytes(self) -> float:
        """Of all its processes. Where the system tells, a shared page counts once."""
        own = psutil.Process(self.process.pid)
        sizes = [one.memory_full_info() for one in (own, *own.children(recursive=True))]
        return float(sum(getattr(size, "pss", size.rss) for size in sizes) / 2**20)


@contextmanager
def serving(store: Path, workers: int = 1) -> Iterator[RunningServer]:
    """A server on a free port, once it has answered."""
    command = [*MATCHLAKE, "serve", str(store), "--port", "0", "--workers", str(workers)]
    environment = os.environ | {"MATCHLAKE_TOKEN": TOKEN}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            assert process.stdout
            address = re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())
            assert address, "The server did not start."
            server = RunningServer(process, int(address[1]))
            with server.connect() as connection:
                ask(connection, "/healthz")
            yield server
        finally:
            process.terminate()


def ask(connection: HTTPConnection, path: str, body: Any = None) -> bytes:
    method, sent = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
    connection.request(method, path, sent, {"Authorization": f"Bearer {TOKEN}"})
    response = connection.getresponse()
    answer = response.read()
    assert response.status == 200, (response.status, answer)
    return answer


def lookup(records: int = 1_000_000, workers: int = 2, store: Path | None = None) -> None:
    """Lookups over HTTP. The store is learned and run once, and kept.

    --store names one that holds the same generated customers.
    """
    store = store or _learned_store(records)
    asked = _questions(records)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["MATCHLAKE_CACHE"] = cache
        for start in ("first", "later"):
            began = time.perf_counter()
            with serving(store, workers) as server:
                print(f"ready, {start} start  {time.perf_counter() - began:6.1f} s")
                if start == "later":
                    _singles(server, asked[: _WARMING + _SINGLES])
                    _lists(server, asked, workers)
                print(f"memory, {start} start {server.megabytes():6,.0f} MB")


def _learned_store(records: int) -> Path:
    def make(folder: Path) -> None:
        policy, given = folder / "policy.yaml", ["--input", customers(records).records]
        measure([*MATCHLAKE, "init", *given, "--id", "record_id", "--out", policy])
        measure([*MATCHLAKE, "run", policy, *given, "--store", folder / "store"])

    return kept(f"lookup-{customers(records).folder.name}", make) / "store"


def _questions(records: int) -> list[dict[str, Any]]:
    """Half are of stored people, and half of new ones."""
    count = min(_LISTS * _LIST_LENGTH // 2, records)
    new = generate_customers(count, 1, population=records).drop(columns=TRUTH)
    frames = (customers(records).sample(count), new)
    known, others = (json.loads(one.to_json(orient="records", date_format="iso")) for one in frames)
    return [record for pair in zip(known, others, strict=True) for record in pair]


def _singles(server: RunningServer, asked: list[dict[str, Any]]) -> None:
    seconds, matches = [], 0
    with server.connect() as connection:
        for record in asked:
            began = time.perf_counter()
            answer = ask(connection, "/v1/match", record)
            seconds.append(time.perf_counter() - began)
            matches += json.loads(answer)["verdict"] == "match"
    median, slow = np.percentile(seconds[_WARMING:], [50, 99]) * 1000
    print(f"one record: median {median:.1f} ms, 99th percentile {slow:.1f} ms")
    print(f"{matches / len(asked):.0%} of them match")


def _lists(server: RunningServer, asked: list[dict[str, Any]], clients: int) -> None:
    def send(start: int) -> None:
        with server.connect() as connection:
            ask(connection, "/v1/match", asked[start : start + _LIST_LENGTH])

    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(send, range(0, len(asked), _LIST_LENGTH)))
    rate = len(asked) / (time.perf_counter() - began)
    print(f"lists of {_LIST_LENGTH}, {clients} at a time: {rate:,.0f} records a second")

"""Live writes and search over HTTP on loopback, against their targets."""

import json
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPException
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from benchmarks.data import TRUTH, customers
from benchmarks.lookup import learned_store, own_copy, questions, verdict
from benchmarks.lookup_server import RunningServer, ask, serving
from matching.columns import record_key
from matching.demo.customers import generate_customers
from matching.store.write_log import Write, WriteLog

_WARMING, _TIMED, _CLIENTS = 20, 500, 128
_AT_MOST = {
    "a search, median, ms": 5,
    "a write, median, ms": 15,
    "load, failed writes": 0,
    "lookups, times as long as before": 1.5,
}


class Request(NamedTuple):
    path: str
    body: Any = None
    write: str = ""


def writes(
    records: int = 1_000_000, workers: int = 2, rate: int = 200, load_seconds: int = 600
) -> None:
    """Searches and single writes, and then writes at a steady rate."""
    _show(_figures(records, workers, rate, load_seconds))


def waiting_writes(records: int = 1_000_000, waiting: int = 100_000) -> None:
    """Lookups in a store with writes waiting, in turn with the same in a store with none."""
    _show(_waiting_figures(records, waiting))


def _show(figures: Iterator[tuple[str, float]]) -> None:
    for name, value in figures:
        limit = _AT_MOST.get(name)
        target = "" if limit is None else verdict(f"at most {limit}", value <= limit)
        print(
            f"{name:42}{value:10,.{2 if isinstance(value, float) else 0}f}   {target}", flush=True
        )


def _figures(records: int, workers: int, rate: int, seconds: int) -> Iterator[tuple[str, float]]:
    asked = questions(records)[: _WARMING + _TIMED]
    changes = write_requests(records, len(asked) + rate * seconds)
    kinds = {
        "lookup": [Request("/v1/match", one) for one in asked],
        "search": searches(asked),
        "write": changes[: len(asked)],
    }
    with (
        own_copy(learned_store(records)) as store,
        serving(store, store.with_name("cache"), workers, writes=True) as server,
    ):
        for name, requests in kinds.items():
            milliseconds = timed([server], requests)
            yield f"a {name}, median, ms", np.median(milliseconds)
            yield f"a {name}, 99th percentile, ms", np.percentile(milliseconds, 99)
        yield from steady_load(server, changes[len(asked) :], rate)


def _waiting_figures(records: int, waiting: int) -> Iterator[tuple[str, float]]:
    """The writes go straight to the log, as if the server had lost its cache."""
    asked = [Request("/v1/match", one) for one in questions(records)[: _WARMING + _TIMED]]
    with own_copy(learned_store(records)) as idle, own_copy(learned_store(records)) as busy:
        with closing(WriteLog(busy)) as log, log.writing() as journal:
            for path, values, _ in write_requests(records, waiting):
                journal.add(Write(record_key(*path.split("/")[-2:]), values))
        began = time.perf_counter()
        with serving(busy, busy.with_name("cache")) as one:
            yield "start with the writes waiting, s", time.perf_counter() - began
            with serving(idle, idle.with_name("cache")) as other:
                after, before = np.median(timed([one, other], asked), axis=0)
    yield "a lookup with none waiting, median, ms", before
    yield "a lookup with those, median, ms", after
    yield "lookups, times as long as before", after / before


def searches(asked: Sequence[dict[str, Any]]) -> list[Request]:
    """By an e-mail address or a phone alone, in turn."""
    found = [{name: one[name]} for one in asked for name in ("email", "phone")]
    usable = [one for one in found if "@" in str(one) or sum(map(str(one).count, "123456789")) > 4]
    return [Request("/v1/search", one) for one in usable[: len(asked)]]


def write_requests(records: int, total: int) -> list[Request]:
    """Of twenty, nine are new people, eight are stored ones again, two change and one deletes."""
    frames = (
        generate_customers(total, 2, population=max(total, records)).drop(columns=TRUTH),
        customers(records).sample(min(total, records)),
    )
    new, stored = (json.loads(one.to_json(orient="records")) for one in frames)
    requests = []
    for number, one in enumerate(new):
        known, kind = stored[number % len(stored)], number % 20
        own_path = f"/v1/records/default/{known['record_id']}"
        if kind == 19:
            requests.append(Request(own_path, write="DELETE"))
        elif kind in (6, 13):
            requests.append(Request(own_path, known | {"phone": one["phone"]}, "PUT"))
        else:
            values = (known if kind % 2 else one) | {"record_id": None}
            requests.append(Request(f"/v1/records/web/{number}", values, "PUT"))
    return requests


def timed(servers: Sequence[RunningServer], requests: Sequence[Request]) -> np.ndarray:
    """Milliseconds, requests by servers. One request is sent at a time."""
    milliseconds = np.zeros((len(requests), len(servers)))
    with ExitStack() as stack:
        connections = [stack.enter_context(one.connect()) for one in servers]
        for row, column in np.ndindex(milliseconds.shape):
            began = time.perf_counter()
            ask(connections[column], *requests[row])
            milliseconds[row, column] = (time.perf_counter() - began) * 1000
    return milliseconds[_WARMING:]


def steady_load(
    server: RunningServer, requests: Sequence[Request], rate: int
) -> Iterator[tuple[str, float]]:
    """Each request has its moment, and its delay counts from then, even if it is sent late."""
    numbers, began = count(), time.perf_counter()
    delays, failures = np.zeros(len(requests)), []

    def client() -> None:
        with server.connect() as connection:
            while (number := next(numbers)) < len(requests):
                due = began + number / rate
                time.sleep(max(due - time.perf_counter(), 0))
                try:
                    ask(connection, *requests[number])
                except (OSError, HTTPException):
                    failures.append(number)
                    connection.close()
                delays[number] = (time.perf_counter() - due) * 1000

    with ThreadPoolExecutor(_CLIENTS) as pool:
        for done in [pool.submit(client) for _ in range(_CLIENTS)]:
            done.result()
    yield "load, writes a second", len(requests) / (time.perf_counter() - began)
    yield "load, failed writes", len(failures)
    yield "load, median delay, ms", np.median(delays)
    yield "load, 99th percentile, ms", np.percentile(delays, 99)
    yield "load, longest delay, ms", delays.max()

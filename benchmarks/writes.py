"""Live writes and search over HTTP on loopback, against their targets."""

import json
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from benchmarks.data import TRUTH, customers
from benchmarks.lookup import learned_store, own_copy, questions, verdict
from benchmarks.lookup_server import RunningServer, ask, serving
from matching.demo.customers import generate_customers

_WARMING, _TIMED, _CLIENTS = 20, 500, 16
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
    """Searches and single writes, then steady writes, then lookups with all those waiting."""
    for name, value in _figures(records, workers, rate, load_seconds):
        limit = _AT_MOST.get(name)
        target = "" if limit is None else verdict(f"at most {limit}", value <= limit)
        print(f"{name:42}{value:10,.{2 if isinstance(value, float) else 0}f}   {target}")


def _figures(records: int, workers: int, rate: int, seconds: int) -> Iterator[tuple[str, float]]:
    asked = questions(records)[: _WARMING + _TIMED]
    lookups = [Request("/v1/match", one) for one in asked]
    changes = write_requests(records, len(asked) + rate * seconds)
    with (
        own_copy(learned_store(records)) as store,
        serving(store, store.with_name("cache"), workers, writes=True) as server,
    ):
        yield "a lookup, median, ms", (before := float(np.median(timed(server, lookups))))
        for name, requests in (("search", searches(asked)), ("write", changes[: len(asked)])):
            milliseconds = timed(server, requests)
            yield f"a {name}, median, ms", np.median(milliseconds)
            yield f"a {name}, 99th percentile, ms", np.percentile(milliseconds, 99)
        yield from steady_load(server, changes[len(asked) :], rate)
        yield "writes waiting", len(changes)
        yield "a lookup with those, median, ms", (after := np.median(timed(server, lookups)))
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


def timed(server: RunningServer, requests: Sequence[Request]) -> np.ndarray:
    """Milliseconds, one request at a time."""
    milliseconds = []
    with server.connect() as connection:
        for request in requests:
            began = time.perf_counter()
            ask(connection, *request)
            milliseconds.append((time.perf_counter() - began) * 1000)
    return np.array(milliseconds[_WARMING:])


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

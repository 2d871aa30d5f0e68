"""Steady requests to a server while a new run is published."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.client import HTTPException
from itertools import cycle, islice
from typing import Any

from benchmarks.lookup_server import RunningServer, ask

_CLIENTS = 2
# Leaves a small machine the time for the run itself.
_SECONDS_BETWEEN_REQUESTS = 0.02
# A connection stays with one worker, and every worker should be asked.
_REQUESTS_OF_A_CONNECTION = 20
# Memory is read after so long with one run.
_SECONDS_TO_SETTLE = 5
_MAX_WAIT = 1200


@dataclass(frozen=True)
class Reply:
    """`run` is None for a request that failed."""

    ended: float
    seconds: float
    run: int | None


@dataclass(frozen=True)
class LoadFigures:
    """Memory is the server's own, without the pages that it maps."""

    replies: list[Reply]
    seconds: float
    seconds_to_take_up: float
    megabytes_before: float
    megabytes_after: float


def across_a_new_run(
    server: RunningServer, asked: list[dict[str, Any]], publish: Callable[[], Any], seconds: float
) -> LoadFigures:
    """Lasts `seconds`, or until every worker has settled on the new run."""
    replies: list[Reply] = []
    began, ended = time.perf_counter(), threading.Event()

    def client(number: int) -> None:
        records = cycle(asked[number::_CLIENTS])
        while not ended.is_set():
            for reply in _replies(server, islice(records, _REQUESTS_OF_A_CONNECTION)):
                replies.append(reply)
                time.sleep(_SECONDS_BETWEEN_REQUESTS)

    with ThreadPoolExecutor(_CLIENTS) as pool:
        clients = [pool.submit(client, number) for number in range(_CLIENTS)]
        try:
            time.sleep(_SECONDS_TO_SETTLE)
            before, old_run = server.megabytes().own, replies[0].run
            publish()
            published = last_old = time.perf_counter()
            while time.perf_counter() < max(began + seconds, last_old + _SECONDS_TO_SETTLE):
                time.sleep(0.5)
                server.megabytes()
                last_old = max(one.ended for one in replies.copy() if one.run == old_run)
                if last_old > published + _MAX_WAIT:
                    raise SystemExit("The server did not take up the new run.")
            after = server.megabytes().own
        finally:
            ended.set()
    for one in clients:
        one.result()
    return LoadFigures(replies, time.perf_counter() - began, last_old - published, before, after)


def _replies(server: RunningServer, records: Iterator[dict[str, Any]]) -> Iterator[Reply]:
    with server.connect() as connection:
        for record in records:
            began = time.perf_counter()
            try:
                run = json.loads(ask(connection, "/v1/match", record))["run"]
            except (OSError, HTTPException):
                run = None
                connection.close()
            yield Reply(now := time.perf_counter(), now - began, run)

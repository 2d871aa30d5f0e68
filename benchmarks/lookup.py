"""`matchlake serve` on loopback, with a policy from `init`, against its targets."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.contenders import learn, run_matchlake
from benchmarks.data import TRUTH, customers, kept, write_text
from benchmarks.lookup_load import across_a_new_run
from benchmarks.lookup_server import MATCHLAKE, RunningServer, ask, serving
from benchmarks.measure import measure
from matching.code_stamp import CLUSTERING, code_stamps
from matching.demo.customers import generate_customers

Record = dict[str, Any]

_MILLION = 1_000_000
_WARMING, _SINGLES, _LISTS, _LIST_LENGTH, _ADDED = 20, 1000, 16, 500, 1000
# Set for a million records. Of more, only the median has a target: twice the million's.
_AT_MOST = {
    "ready, first start, s": 30,
    "ready, later start, s": 3,
    "one record, median, ms": 15,
    "one record, 99th percentile, ms": 60,
    "peak memory, MB": 1500,
}
_AT_LEAST = {"lists, records a second": 2000}
_UNDER_LOAD_AT_MOST = {"load, failed requests": 0, "load, growth of own memory, %": 10}


def lookup(records: int = _MILLION, workers: int = 2, load_seconds: int = 60) -> None:
    """Lookups over HTTP. The store is learned and run once, and kept until the code changes.

    --load-seconds 0 leaves out the load across a new run.
    """
    at_most: dict[str, float] = dict(_AT_MOST)
    if records > _MILLION:
        with (
            own_copy(learned_store(_MILLION)) as store,
            serving(store, store.with_name("cache"), workers) as server,
        ):
            median = dict(_singles(server, questions(_MILLION)))["one record, median, ms"]
        print(f"On a million records the median is {median:.1f} ms.")
        at_most = {"one record, median, ms": round(2 * median, 1)}
    at_most |= _UNDER_LOAD_AT_MOST
    at_least = _AT_LEAST if records <= _MILLION else {}
    for name, value in _figures(records, workers, load_seconds):
        target = ""
        if name in at_most:
            target = verdict(f"at most {at_most[name]:,}", value <= at_most[name])
        elif name in at_least:
            target = verdict(f"at least {at_least[name]:,}", value >= at_least[name])
        print(f"{name:42}{value:10,.{1 if isinstance(value, float) else 0}f}   {target}")


def verdict(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else 'MISSED'}"


def _figures(records: int, workers: int, load_seconds: int) -> Iterator[tuple[str, float]]:
    asked, peaks = questions(records), []
    with own_copy(learned_store(records)) as store:
        for start in ("first", "later"):
            began = time.perf_counter()
            with serving(store, store.with_name("cache"), workers) as server:
                with server.connect() as connection:
                    ask(connection, "/v1/match", asked[-1])
                yield f"ready, {start} start, s", time.perf_counter() - began
                if start == "later":
                    yield from _singles(server, asked)
                    yield "lists, records a second", _list_rate(server, asked, workers)
                    yield "memory while serving, MB", round(server.megabytes().total)
                    yield "  of it not mapped from files, MB", round(server.megabytes().own)
                    if load_seconds:
                        yield from _under_load(server, store, asked, load_seconds)
                peaks.append(server.peak_megabytes)
    yield "peak memory, MB", round(max(peaks))


def learned_store(records: int) -> Path:
    """Other code would have to prepare and score the stored records again."""
    data = customers(records)

    def make(folder: Path) -> None:
        policy = folder / "policy.yaml"
        print("init", learn(data.records, policy))
        print("run ", run_matchlake(data.records, folder / "store", policy=policy).measurement)

    return kept(f"lookup-{data.folder.name}-{code_stamps()[CLUSTERING][:8]}", make) / "store"


@contextmanager
def own_copy(store: Path) -> Iterator[Path]:
    """One that has no index yet, and may get a new run. Data files never change, so are shared."""

    def copy(source: str, target: str) -> None:
        (os.link if source.endswith(".parquet") else shutil.copy2)(source, target)

    with tempfile.TemporaryDirectory(dir=store.parent) as folder:
        yield shutil.copytree(store, Path(folder) / "store", copy_function=copy)


def questions(records: int) -> list[Record]:
    """Half are of stored people, and half of new ones."""
    count = min(_LISTS * _LIST_LENGTH // 2, records)
    new = generate_customers(count, 1, population=records).drop(columns=TRUTH)
    frames = (customers(records).sample(count), new)
    known, others = (json.loads(one.to_json(orient="records", date_format="iso")) for one in frames)
    return [record for pair in zip(known, others, strict=True) for record in pair]


def _singles(server: RunningServer, asked: list[Record]) -> Iterator[tuple[str, float]]:
    milliseconds, is_match = [], []
    with server.connect() as connection:
        for record in asked[: _WARMING + _SINGLES]:
            began = time.perf_counter()
            answer = ask(connection, "/v1/match", record)
            milliseconds.append((time.perf_counter() - began) * 1000)
            is_match.append(json.loads(answer)["verdict"] == "match")
    timed, matched = np.array(milliseconds[_WARMING:]), np.array(is_match[_WARMING:])
    yield "one record, median, ms", np.median(timed)
    yield f"  of the {matched.mean():.0%} that match, ms", np.median(timed[matched])
    yield "one record, 99th percentile, ms", np.percentile(timed, 99)


def _list_rate(server: RunningServer, asked: list[Record], clients: int) -> int:
    def send(start: int) -> None:
        with server.connect() as connection:
            ask(connection, "/v1/match", asked[start : start + _LIST_LENGTH])

    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(send, range(0, len(asked), _LIST_LENGTH)))
    return round(len(asked) / (time.perf_counter() - began))


def _under_load(
    server: RunningServer, store: Path, asked: list[Record], seconds: int
) -> Iterator[tuple[str, float]]:
    added, path = pd.DataFrame(asked[1::2][:_ADDED]), store.with_name("added.parquet")
    write_text(added.assign(record_id="added-" + added["record_id"]), path)
    command = [*MATCHLAKE, "run", "--input", path, "--store", store, "--changes"]
    load = across_a_new_run(server, asked, lambda: measure(command), seconds)
    yield "load, s", load.seconds
    yield "load, requests", len(load.replies)
    yield "load, failed requests", sum(one.run is None for one in load.replies)
    yield "load, slowest request, ms", max(one.seconds for one in load.replies) * 1000
    yield "load, taking up the new run, s", load.seconds_to_take_up
    yield "load, own memory before the run, MB", round(load.megabytes_before)
    yield "load, growth of own memory, %", 100 * (load.megabytes_after / load.megabytes_before - 1)

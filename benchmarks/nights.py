"""Nightly runs with --changes, beside the full run that made their store."""

import os
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import matching
from benchmarks.contenders import HEAP, learn, run_matchlake
from benchmarks.data import TRUTH, customers, write_text
from matching.demo.customers import generate_customers

_MILLION = 1_000_000
_PUBLIC = ("match_keys", "golden_records", "links")
_WITH_DELETIONS = "record.deleted=deleted"


def nightly(records: int = 1_000_000, rounds: int = 3, policy: Path | None = None) -> None:
    """A night that changes 1% of the records, as a share of the first run; then ten changes.

    The policy is the one that `init` learns from a million of such records, or --policy.
    """
    firsts, later, least = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        policy = policy or _learned(records, Path(folder))
        changes, few = _nights(records, [records // 100, 10], Path(folder))
        store, options = Path(folder, "store"), ("--set", _WITH_DELETIONS)
        for _ in range(rounds):
            first = run_matchlake(customers(records).records, store, *options, policy=policy)
            print(f"{'first run':24}{first}")
            night = run_matchlake(changes, store, "--changes", *options, policy=policy)
            print(f"{'night':24}{night}")
            small = run_matchlake(few, store, "--changes", *options, policy=policy)
            print(f"{'ten changes':24}{small}")
            firsts.append(first.seconds)
            least.append(small.seconds)
            later.append(night.seconds)
            shutil.rmtree(store)
    print(
        f"Median of {rounds}: the night took {median(later):.1f} s, "
        f"{median(later) / median(firsts):.2f} times the first run ({median(firsts):.1f} s), "
        f"and scored {night.pairs / first.pairs:.1%} of its pairs. "
        f"Ten changes took {median(least):.1f} s."
    )


def checks(records: int = 1_000_000, rounds: int = 3, policy: Path | None = None) -> None:
    """What the checks add to the night of `nightly`: it runs with them and without, in turn."""
    seconds: dict[str, list[float]] = {"on": [], "off": [], "own": []}
    with tempfile.TemporaryDirectory() as folder:
        policy = policy or _learned(records, Path(folder))
        (changes,) = _nights(records, [records // 100], Path(folder))
        first, options = Path(folder, "first"), ("--set", _WITH_DELETIONS)
        run_matchlake(customers(records).records, first, *options, policy=policy)
        for state in ["on", "off"] * rounds:
            store = shutil.copytree(first, Path(folder, "store"))
            off = ("--set", "checks=off") if state == "off" else ()
            night = run_matchlake(changes, store, "--changes", *options, *off, policy=policy)
            print(f"{f'checks {state}':24}{night}")
            seconds[state].append(night.seconds)
            seconds["own"] += [] if off else [night.summary["seconds"]["check"]]
            shutil.rmtree(store)
    on, without, own = map(median, seconds.values())
    print(
        f"Median of {rounds}: {on:.2f} s with the checks and {without:.2f} s without, so they add "
        f"{on / without - 1:.1%}. By the run's own clock they took {own:.2f} s."
    )


def nights(records: int = 50_000, rounds: int = 30, policy: Path | None = None) -> None:
    """Thirty nights of 1% in one process: how the store grows, and whether they get slower."""
    os.environ["MATCHLAKE_MEMORY"] = HEAP
    spark = None if os.environ.get("MATCHLAKE_ENGINE") == "spark" else matching.embedded_session()
    seconds, sizes = [], []
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store")
        chosen = matching.load_policy(policy or _learned(records, Path(folder)), [_WITH_DELETIONS])
        matching.run(chosen, customers(records).records, store, spark=spark)
        opened = matching.open_store(store, spark)
        size, first_run = _bytes_in(store), _first_run(opened)
        for changes in _nights(records, [records // 100] * rounds, Path(folder)):
            began = time.perf_counter()
            matching.run(chosen, changes, store, spark=spark, changes=True)
            seconds.append(time.perf_counter() - began)
            sizes.append(_bytes_in(store) / size)
            print(f"night {len(seconds):2}{seconds[-1]:7.1f} s{sizes[-1]:7.2f} times the size")
        is_same = _first_run(opened) == first_run
    few = max(rounds // 6, 1)
    first, last = median(seconds[:few]), median(seconds[-few:])
    print(f"Median of the first {few} nights: {first:.1f} s. Of the last {few}: {last:.1f} s.")
    print(f"The store was at most {max(sizes):.2f} times its first size of {size / 1e6:.0f} MB.")
    print(f"Run 1 reads {'as it did' if is_same else 'DIFFERENTLY'}.")


def _bytes_in(store: Path) -> int:
    return sum(path.stat().st_size for path in store.rglob("*") if path.is_file())


def _first_run(store: matching.Store) -> list[Counter[tuple]]:
    tables = (store.table(name, 1) for name in _PUBLIC)
    return [Counter(map(tuple, table.collect())) for table in tables]


def _learned(records: int, folder: Path) -> Path:
    policy, known = folder / "learned.yaml", customers(min(records, _MILLION))
    learn(known.records, policy)
    return policy


def _nights(records: int, sizes: list[int], folder: Path) -> Iterator[Path]:
    """A file of so many changes for each night. No stored record changes twice."""
    stored = customers(records).sample(sum(sizes))
    for night, (start, end) in enumerate(pairwise(accumulate(sizes, initial=0))):
        file = folder / f"night-{night}.parquet"
        write_text(_changes(stored.iloc[start:end], records + start, records), file)
        yield file


def _changes(stored: pd.DataFrame, start: int, population: int) -> pd.DataFrame:
    """Of ten rows, five are moves, two deletions, two new customers and one a new duplicate."""
    new = generate_customers(len(stored), start=start, population=population).drop(columns=TRUTH)
    rows = stored.reset_index(drop=True).assign(updated_at="2026-01-01 00:00:00")
    kind = np.arange(len(rows)) % 10
    moved = ["street", "city", "zip", "phone"]
    rows.loc[kind < 5, moved] = new.loc[kind < 5, moved]
    rows.loc[kind == 7, "record_id"] = new.record_id
    rows.loc[kind > 7] = new.loc[kind > 7]
    return rows.assign(deleted=np.where(np.isin(kind, (5, 6)), "true", "false"))

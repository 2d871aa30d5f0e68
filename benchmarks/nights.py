"""Nightly runs with --changes, beside the full run that made their store."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import matching
from benchmarks.contenders import HEAP, MATCHLAKE, POLICY, run_matchlake
from benchmarks.data import TRUTH, customers, write_text
from benchmarks.measure import measure
from matching.demo.customers import generate_customers

_MILLION = 1_000_000
_WITH_DELETIONS = "record.deleted=deleted"


def nightly(records: int = 1_000_000, rounds: int = 3, policy: Path | None = None) -> None:
    """One night that changes 1% of the records, as a share of the first run.

    The policy is the one that `init` learns from a million of such records, or --policy.
    """
    firsts, later = [], []
    with tempfile.TemporaryDirectory() as folder:
        policy = policy or _learned(records, Path(folder))
        (changes,) = _nights(records, 1, records // 100, Path(folder))
        store, options = Path(folder, "store"), ("--set", _WITH_DELETIONS)
        for _ in range(rounds):
            first = run_matchlake(customers(records).records, store, *options, policy=policy)
            print(f"{'first run':24}{first}")
            night = run_matchlake(changes, store, "--changes", *options, policy=policy)
            print(f"{'night':24}{night}")
            firsts.append(first.seconds)
            later.append(night.seconds)
            shutil.rmtree(store)
    print(
        f"Median of {rounds}: the night took {median(later):.1f} s, "
        f"{median(later) / median(firsts):.2f} times the first run ({median(firsts):.1f} s), "
        f"and scored {night.pairs / first.pairs:.1%} of its pairs."
    )


def checks(records: int = 1_000_000, rounds: int = 3, policy: Path | None = None) -> None:
    """What the checks add to the night of `nightly`: it runs with them and without, in turn."""
    seconds: dict[str, list[float]] = {"on": [], "off": [], "own": []}
    with tempfile.TemporaryDirectory() as folder:
        policy = policy or _learned(records, Path(folder))
        (changes,) = _nights(records, 1, records // 100, Path(folder))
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


def nights(records: int = 20_000, rounds: int = 30) -> None:
    """Thirty small nights in one process, after one to warm it: the last should be no slower."""
    os.environ["MATCHLAKE_MEMORY"] = HEAP
    policy, seconds = matching.load_policy(POLICY, [_WITH_DELETIONS]), []
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store")
        matching.run(policy, customers(records).records, store)
        for changes in _nights(records, rounds + 1, max(records // 1000, 10), Path(folder)):
            began = time.perf_counter()
            summary = matching.run(policy, changes, store, changes=True)
            seconds.append(time.perf_counter() - began)
            print(f"night {len(seconds) - 1:2}{seconds[-1]:7.1f} s   {summary.changes}")
    few = max(rounds // 6, 1)
    first, last = median(seconds[1 : few + 1]), median(seconds[-few:])
    print(f"Median of the first {few} nights: {first:.1f} s. Of the last {few}: {last:.1f} s.")


def _learned(records: int, folder: Path) -> Path:
    policy, known = folder / "learned.yaml", customers(min(records, _MILLION))
    measure([MATCHLAKE, "init", "--input", known.records, "--id=record_id", "--out", policy])
    return policy


def _nights(records: int, nights: int, changed: int, folder: Path) -> Iterator[Path]:
    """A file of changes for each night. No stored record changes twice."""
    stored = customers(records).sample(nights * changed)
    for night in range(nights):
        file = folder / f"night-{night}.parquet"
        rows = stored.iloc[night * changed : (night + 1) * changed]
        write_text(_changes(rows, records + night * changed, records), file)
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

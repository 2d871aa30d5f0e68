"""Nightly runs with --changes, beside the full run that made their store."""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import matching
from benchmarks.contenders import HEAP, POLICY, run_matchlake
from benchmarks.data import TRUTH, customers, write_text
from matching.demo.customers import generate_customers

_WITH_DELETIONS = "record.deleted=deleted"


def nightly(records: int = 1_000_000, store: Path | None = None) -> None:
    """One night that changes 1% of the records, as a share of the full run.

    --store names a new folder, in which the store is kept.
    """
    if store and store.exists():
        raise SystemExit(f"{store} exists, and the full run needs an empty store.")
    with tempfile.TemporaryDirectory() as folder:
        store = store or Path(folder, "store")
        (changes,) = _nights(records, 1, records // 100, Path(folder))
        full = run_matchlake(customers(records).records, store, "--set", _WITH_DELETIONS)
        print(f"{'full run':24}{full}")
        night = run_matchlake(changes, store, "--changes", "--set", _WITH_DELETIONS)
        print(f"{'night':24}{night}")
    print(
        f"The night took {night.seconds / full.seconds:.0%} of the full run's time "
        f"and scored {night.pairs / full.pairs:.1%} of its pairs."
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

"""Nightly runs with --changes, beside the full run that made their store."""

import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.contenders import Result, run_matchlake
from benchmarks.data import TRUTH, customers, write_text
from matching.kernels.customers import generate_customers

_WITH_DELETIONS = ("--set", "record.deleted=deleted")


def nightly(records: int = 1_000_000, rounds: int = 1) -> None:
    """One night that changes 1% of the records, as a share of the full run."""
    for _ in range(rounds):
        full, (night,) = _play(records, nights=1, changed=records // 100)
        print(
            f"The night took {night.seconds / full.seconds:.0%} of the full run's time "
            f"and scored {night.pairs / full.pairs:.1%} of its pairs."
        )


def nights(records: int = 100_000, rounds: int = 30) -> None:
    """Thirty small nights on one store, each a process of its own: the last should be no slower."""
    _, played = _play(records, nights=rounds, changed=max(records // 1000, 10))
    few = max(rounds // 6, 1)
    first, last = (
        median(night.seconds for night in part) for part in (played[:few], played[-few:])
    )
    print(f"Median of the first {few} nights: {first:.1f} s. Of the last {few}: {last:.1f} s.")


def _play(records: int, nights: int, changed: int) -> tuple[Result, list[Result]]:
    data = customers(records)
    stored = data.sample(nights * changed)
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store")
        full = run_matchlake(data.records, store, *_WITH_DELETIONS)
        print(f"{'full run':24}{full}")
        played = []
        for night in range(nights):
            file = Path(folder, f"night-{night}.parquet")
            rows = stored.iloc[night * changed : (night + 1) * changed]
            write_text(_changes(rows, records + night * changed, records), file)
            played.append(run_matchlake(file, store, "--changes", *_WITH_DELETIONS))
            print(f"{f'night {night + 1}':24}{played[-1]}")
    return full, played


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

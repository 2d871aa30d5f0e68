"""Inputs that stall a matcher or exhaust its memory."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.contenders import DENSE, HERE, POLICY, match_keys, run_matchlake
from benchmarks.data import customers, write_text


@dataclass(frozen=True)
class Case:
    """`share` of the benchmark's records are bent by `bend`."""

    share: float
    bend: Callable[[pd.DataFrame], pd.DataFrame]
    one_cluster: bool = False
    policy: Path = POLICY
    options: tuple[str, ...] = ()


def _identical(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**rows.dropna().drop(columns="record_id").iloc[0].to_dict())


def _chained(rows: pd.DataFrame, width: int) -> pd.DataFrame:
    """Windows of `width` records, each of which overlaps the next by half."""
    place = np.arange(len(rows))
    left, right = place // width, (place + width // 2) // width
    return rows.assign(left=[f"l{n}" for n in left], right=[f"r{n}" for n in right])


def _huge_values(rows: pd.DataFrame) -> pd.DataFrame:
    """Two records of one window, each with another megabyte for a street."""
    rng = np.random.default_rng(0)
    streets = [rng.integers(97, 123, 2**20, np.uint8).tobytes().decode() for _ in range(2)]
    pair = _identical(rows).head(2).assign(street=streets)
    return pd.concat([pair, rows.iloc[2:]])


CASES = {
    "identical": Case(0.2, _identical, one_cluster=True),
    "one-window": Case(0.2, lambda rows: rows.assign(zip="01801"), options=DENSE),
    "chain": Case(1, lambda rows: _chained(rows, 2), True, HERE / "chain.yaml"),
    "giant-cluster": Case(0.5, lambda rows: _chained(rows, 8), True, HERE / "chain.yaml"),
    "huge-value": Case(0.1, _huge_values),
}


def skew(records: int = 1_000_000, case: str | None = None) -> None:
    """Identical records, one huge window, a long chain, a giant cluster and a 1 MB value."""
    everyone = customers(records).read()
    for name in [case] if case else CASES:
        chosen = CASES[name]
        rows = chosen.bend(everyone.head(int(records * chosen.share)))
        with tempfile.TemporaryDirectory() as folder:
            file, store = Path(folder, "records.parquet"), Path(folder, "store")
            write_text(rows, file)
            result = run_matchlake(file, store, *chosen.options, policy=chosen.policy)
            sizes = match_keys(store).match_key.value_counts()
        print(f"{name:24}{result}")
        print(f"    {sizes.sum():,} records, {len(sizes):,} keys, largest cluster {sizes.max():,}")
        if sizes.sum() != len(rows) or (chosen.one_cluster and len(sizes) != 1):
            raise SystemExit(f"{name}: that is the wrong result.")

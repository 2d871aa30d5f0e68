"""First runs, each in turns with what it is measured against."""

import os
from collections.abc import Callable
from statistics import median

from benchmarks.contenders import DENSE, Result, empty_session, matchlake, splink
from benchmarks.data import customers


def sparse(records: int = 1_000_000, rounds: int = 3, peers: bool = True) -> None:
    """7 passes and 8 comparisons: on Spark beside Splink on Spark, else beside Splink on DuckDB."""
    data = customers(records)
    peer = "Spark" if os.environ.get("MATCHLAKE_ENGINE") == "spark" else "DuckDB"
    against = {f"Splink on {peer}": lambda: splink(peer.lower(), "sparse", data)}
    _in_turns(rounds, lambda: matchlake(data), against if peers else {})


def dense(records: int = 500_000, rounds: int = 3, peers: bool = True) -> None:
    """Windows of the first three postal digits, and four comparisons by Jaro-Winkler, beside
    Splink on DuckDB."""
    data = customers(records)
    sizes = data.read(["zip"]).zip.str[:3].value_counts()
    print(f"The windows hold {(sizes * (sizes - 1) // 2).sum():,} pairs.")
    against = {"Splink on DuckDB": lambda: splink("duckdb", "dense", data)}
    _in_turns(rounds, lambda: matchlake(data, DENSE), against if peers else {})


def small(records: int = 1000, rounds: int = 3, peers: bool = True) -> None:
    """Fixed costs, beside an empty session that writes one Delta table."""
    data = customers(records)
    _in_turns(rounds, lambda: matchlake(data), {"an empty session": empty_session} if peers else {})


def scale(records: int = 10_000_000, rounds: int = 1, peers: bool = True) -> None:
    """The sparse workload at ten million, beside a tenth of it."""
    whole, tenth = customers(records), customers(records // 10)
    against = {"a tenth of the records": lambda: matchlake(tenth)}
    _in_turns(rounds, lambda: matchlake(whole), against if peers else {})


def _in_turns(
    rounds: int, ours: Callable[[], Result], against: dict[str, Callable[[], Result]]
) -> None:
    contenders = {"Matchlake": ours, **against}
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            result = run()
            seconds[name].append(result.seconds)
            print(f"{name:24}{result}")
    own = median(seconds["Matchlake"])
    print(f"Median of {rounds}: Matchlake {own:.1f} s")
    for name in against:
        other = median(seconds[name])
        print(f"    {own / other:.2f} times {name} ({other:.1f} s)")

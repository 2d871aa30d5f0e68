"""First runs, each in turns with what it is measured against."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.contenders import DENSE, Result, empty_session, learn, matchlake, splink
from benchmarks.data import customers, own_customers, widened


def ledger(
    records: int = 1_000_000,
    rounds: int = 3,
    folder: Path | None = None,
    resolver: str = "auto",
    learns: bool = True,
) -> None:
    """Time, memory, precision and recall of a written and a learned policy, beside Splink's.

    On Spark, Splink runs on Spark; otherwise on DuckDB. --folder has records.parquet and
    truth.parquet, to take the place of the generated customers.
    """
    data = own_customers(folder) if folder else customers(records)
    peer = "Spark" if os.environ.get("MATCHLAKE_ENGINE") == "spark" else "DuckDB"
    options = ("--resolver", resolver)
    with tempfile.TemporaryDirectory() as scratch:
        contenders = {"written policy": lambda: matchlake(data, options)}
        if learns:
            learned = Path(scratch, "policy.yaml")
            print(f"{'init':24}{learn(data.records, learned)}")
            contenders["learned policy"] = lambda: matchlake(data, options, learned)
        contenders[f"Splink on {peer}"] = lambda: splink(peer.lower(), "sparse", data)
        _in_turns(rounds, contenders)


def wide(records: int = 200_000, columns: int = 200, rounds: int = 1) -> None:
    """Columns that no rule reads, beside the same records without them."""
    narrow = customers(records)
    data = widened(narrow, columns)
    _in_turns(rounds, {"wide": lambda: matchlake(data), "narrow": lambda: matchlake(narrow)})


def dense(records: int = 500_000, rounds: int = 3, folder: Path | None = None) -> None:
    """Windows of the first three postal digits, and four comparisons by Jaro-Winkler, beside
    Splink on DuckDB. --folder is as for `ledger`."""
    data = own_customers(folder) if folder else customers(records)
    sizes = data.read(["zip"]).zip.str[:3].value_counts()
    print(f"The windows hold {(sizes * (sizes - 1) // 2).sum():,} pairs.")
    contenders = {
        "Matchlake": lambda: matchlake(data, DENSE),
        "Splink on DuckDB": lambda: splink("duckdb", "dense", data),
    }
    _in_turns(rounds, contenders)


def small(records: int = 1000, rounds: int = 3) -> None:
    """Fixed costs, beside an empty session that writes one Delta table."""
    data = customers(records)
    _in_turns(rounds, {"Matchlake": lambda: matchlake(data), "an empty session": empty_session})


def scale(
    records: int = 10_000_000,
    rounds: int = 1,
    folder: Path | None = None,
    tenth_folder: Path | None = None,
) -> None:
    """The written policy at ten million, beside a tenth of it. The folders are as for `ledger`."""
    whole = own_customers(folder) if folder else customers(records)
    tenth = own_customers(tenth_folder) if tenth_folder else customers(records // 10)
    _in_turns(rounds, {"all": lambda: matchlake(whole), "a tenth": lambda: matchlake(tenth)})


def _in_turns(rounds: int, contenders: dict[str, Callable[[], Result]]) -> None:
    """The last contender is the yardstick."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            result = run()
            seconds[name].append(result.seconds)
            print(f"{name:24}{result}")
    medians = {name: median(times) for name, times in seconds.items()}
    *_, yardstick = medians
    print(f"Median of {rounds}, and its ratio to {yardstick}:")
    for name, took in medians.items():
        print(f"{name:24}{took:7.1f} s {took / medians[yardstick]:6.2f}")

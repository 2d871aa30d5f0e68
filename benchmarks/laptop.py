"""A first hour's commands on a small table, each as a whole process."""

import tempfile
from pathlib import Path
from statistics import median

from benchmarks.contenders import MATCHLAKE, POLICY
from benchmarks.data import customers
from benchmarks.measure import measure


def laptop(records: int = 3000, rounds: int = 3) -> None:
    """`run`, `export`, `explain`, `runs` and `demo`."""
    data = customers(records)
    pair = data.read(["record_id"]).record_id[:2]
    seconds: dict[str, list[float]] = {}
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            store = Path(folder, "store")
            commands: dict[str, list[object]] = {
                "run": [POLICY, "--input", data.records, "--store", store],
                "export": [store, "golden_records", "--to", Path(folder, "golden.csv")],
                "explain": [store, *pair],
                "runs": [store],
                "demo": ["--out", Path(folder, "demo")],
            }
            for name, arguments in commands.items():
                seconds.setdefault(name, []).append(measure([MATCHLAKE, name, *arguments]).seconds)
    for name, own in seconds.items():
        print(f"{name:10}{median(own):5.1f} s   ({min(own):.1f} to {max(own):.1f})")

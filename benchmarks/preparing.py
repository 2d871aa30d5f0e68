"""The time to prepare records in memory, against that of another checkout."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.data import customers

ROOT = Path(__file__).parents[1]
POLICIES = ("benchmarks/customers.yaml", "conf/people.yaml")
_RUNS = 3

# Runs in a fresh process, so that loading word lists and filling caches count. It gets by with
# the names that every release has. A batch is as large as one that an engine hands over.
_TIMER = """
import sys, time, matching, pyarrow.parquet as pq
from importlib import import_module
from pathlib import Path

package = "fields" if Path(matching.__path__[0], "fields").is_dir() else "kernels"
prepare = import_module(f"matching.{package}.preparation").prepare
preparation = matching.load_policy(sys.argv[1]).plan().preparation
batches = [
    {f"_ml_raw_{name}": batch[name] for name in batch.schema.names}
    for batch in pq.read_table(sys.argv[2]).combine_chunks().to_batches(32_768)
]
for batch in batches:
    for spec in preparation.fields:
        if spec.name.startswith("@"):
            column = import_module(prepare.__module__).raw_column(spec.name)
            batch[column] = batch["_ml_raw_updated_at"]

def seconds(batches):
    start = time.process_time()
    for batch in batches:
        prepare(preparation, batch, {})
    return time.process_time() - start

whole = seconds(batches)
singles = [{name: one[row : row + 1] for name, one in batches[0].items()} for row in range(50)]
print(whole, seconds(singles) / len(singles))
"""


def preparing(records: int = 1_000_000, against: Path | None = None) -> None:
    """CPU time to standardize generated customers, here and in `against`; the best of 3."""
    table = pa.Table.from_pandas(customers(records).read(), preserve_index=False)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "records.parquet")
        pq.write_table(table, file)
        checkouts = [ROOT, *([against.resolve()] if against else [])]
        for policy in POLICIES:
            runs = [[_seconds(one, policy, file) for one in checkouts] for _ in range(_RUNS)]
            best = [min(times) for times in zip(*runs, strict=True)]
            print(policy)
            for checkout, (whole, single) in zip(checkouts, best, strict=True):
                print(f"    {whole:6.2f} s, and {single * 1000:.1f} ms for one record: {checkout}")
            if against:
                print(f"    {best[0][0] / best[1][0]:6.2f} times as long")


def _seconds(checkout: Path, policy: str, records: Path) -> tuple[float, float]:
    """For all the records, and for one. Each checkout runs its own version of the policy."""
    printed = subprocess.run(
        [sys.executable, "-c", _TIMER, policy, str(records)],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout)},
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    whole, single = map(float, printed.split())
    return whole, single

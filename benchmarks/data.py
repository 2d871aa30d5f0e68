"""Generated inputs and their truth, made once and kept in the user's cache."""

import hashlib
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from matching.demo.customers import generate_customers
from matching.engine.jars import cache_folder
from matching.evaluation.grading import Accuracy, pairwise_accuracy

TRUTH = ["entity_id", "household_id"]
_CHUNK = 250_000


@dataclass(frozen=True)
class DataSet:
    folder: Path

    @property
    def records(self) -> Path:
        return self.folder / "records"

    def read(self, columns: list[str] | None = None) -> pd.DataFrame:
        return pd.read_parquet(self.records, columns=columns)

    def sample(self, count: int) -> pd.DataFrame:
        table = pq.read_table(self.records)
        return table.take(np.random.default_rng(0).choice(len(table), count, False)).to_pandas()

    def accuracy(self, keys: pd.DataFrame) -> Accuracy:
        """Pairwise, of a frame of record_id and match_key that must name every record once."""
        truth = pd.read_parquet(self.folder / "truth", columns=["record_id", "entity_id"])
        both = truth.merge(keys, on="record_id", validate="one_to_one")
        if len(both) != len(truth):
            raise ValueError(f"{len(truth) - len(both)} records have no match key")
        return pairwise_accuracy(both.match_key.to_numpy(), both.entity_id.to_numpy())


def customers(count: int, seed: int = 0) -> DataSet:
    def make(folder: Path) -> None:
        for start in range(0, count, _CHUNK):
            chunk = generate_customers(
                min(_CHUNK, count - start), seed, start=start, population=count
            )
            name = f"{start:010}.parquet"
            write_text(chunk.drop(columns=TRUTH), folder / "records" / name)
            write_text(chunk[["record_id", *TRUTH]], folder / "truth" / name)

    sample = hashlib.sha256(generate_customers(1000).to_csv().encode()).hexdigest()
    return DataSet(kept(f"customers-{count}-{seed}-{sample[:8]}", make))


def own_customers(given: Path) -> DataSet:
    """A folder's records.parquet and truth.parquet, in the columns of the generated customers."""

    def copy(folder: Path) -> None:
        for name in ("records", "truth"):
            (folder / name).mkdir()
            shutil.copy(given / f"{name}.parquet", folder / name)

    digest = hashlib.sha256((given / "records.parquet").read_bytes()).hexdigest()
    return DataSet(kept(f"own-{digest[:8]}", copy))


def widened(data: DataSet, columns: int) -> DataSet:
    """With further columns of short texts, which no rule reads."""

    def make(folder: Path) -> None:
        shutil.copytree(data.folder / "truth", folder / "truth")
        (folder / "records").mkdir()
        random = np.random.default_rng(0)
        for file in sorted(data.records.iterdir()):
            table = pq.read_table(file)
            for number in range(columns):
                values = pa.array(random.integers(0, 10 ** (1 + number % 5), len(table)))
                table = table.append_column(f"extra_{number}", values.cast(pa.string()))
            pq.write_table(table, folder / "records" / file.name, 125_000)

    return DataSet(kept(f"{data.folder.name}-wide-{columns}", make))


def kept(name: str, make: Callable[[Path], None]) -> Path:
    """A folder of the cache, which `make` fills unless an earlier call has."""
    folder = cache_folder() / "benchmarks" / name
    if not (folder / "complete").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        make(folder)
        (folder / "complete").touch()
    return folder


def write_text(frame: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    schema = pa.schema([(name, pa.string()) for name in frame.columns])
    pq.write_table(pa.Table.from_pandas(frame, schema, preserve_index=False), path, 125_000)

"""Each matcher as one whole process, from Parquet files to a key for every record."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import venv
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder

from benchmarks.data import DataSet, kept
from benchmarks.measure import Measurement, measure
from matching.engine.local_spark import local_settings
from matching.evaluation.grading import Accuracy

HERE = Path(__file__).parent
MATCHLAKE = Path(sys.executable).with_name("matchlake")
POLICY = HERE / "customers.yaml"
_FUZZY_EMAIL = "{field: email, using: jaro_winkler, levels: {1.0: 18, 0.95: 6, else: -4}}"
DENSE = (
    *("--set", "passes={area: {window: [{field: zip, take: 3}]}}"),
    *("--set", f"rules.same_person.compare.6={_FUZZY_EMAIL}"),
)
HEAP = os.environ.get("MATCHLAKE_MEMORY", "12g")


@dataclass(frozen=True)
class Result:
    measurement: Measurement
    accuracy: Accuracy | None = None
    summary: dict[str, Any] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        return self.measurement.seconds

    @property
    def pairs(self) -> int:
        return self.summary["pairs_scored"]

    def __str__(self) -> str:
        lines = [str(self.measurement)]
        if one := self.accuracy:
            lines[0] += f"   precision {one.precision:.4f} recall {one.recall:.4f} F1 {one.f1:.4f}"
        if self.summary:
            stages = ", ".join(
                f"{name} {took:.1f}" for name, took in self.summary["seconds"].items()
            )
            lines.append(f"{self.pairs:,} pairs scored; seconds by stage: {stages}")
        return "\n    ".join(lines)


def run_matchlake(records: Path, store: Path, *options: str, policy: Path = POLICY) -> Result:
    """On the engine that MATCHLAKE_ENGINE names."""
    command = [MATCHLAKE, "run", policy, "--input", records]
    with tempfile.TemporaryDirectory() as folder:
        summary = Path(folder, "summary.json")
        arguments = ["--store", store, "--summary", summary, *options]
        measurement = measure([*command, *arguments], {"MATCHLAKE_MEMORY": HEAP})
        return Result(measurement, summary=json.loads(summary.read_text()))


def matchlake(data: DataSet, options: Sequence[str] = (), policy: Path = POLICY) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store")
        result = run_matchlake(data.records, store, *options, policy=policy)
        return replace(result, accuracy=data.accuracy(match_keys(store)))


def learn(records: Path, policy: Path) -> Measurement:
    command = [MATCHLAKE, "init", "--input", records, "--id=record_id", "--out", policy]
    return measure(command, {"MATCHLAKE_MEMORY": HEAP})


def match_keys(store: Path) -> pd.DataFrame:
    query = QueryBuilder().register("keys", DeltaTable(store / "match_keys"))
    return pa.table(query.execute("select record_id, match_key from keys").read_all()).to_pandas()


def empty_session() -> Result:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, HERE / "empty_session.py", Path(folder, "table")]
        return Result(measure(command, {"MATCHLAKE_MEMORY": HEAP}))


def splink(engine: str, workload: str, data: DataSet) -> Result:
    job = [*_splink_job(), engine, workload, splink_model(workload, data), data.records]
    with tempfile.TemporaryDirectory() as folder:
        settings = _splink_spark_settings() if engine == "spark" else []
        measurement = measure([*job, folder, *settings], {"SPARK_LOCAL_IP": "127.0.0.1"})
        return Result(measurement, data.accuracy(pd.read_parquet(Path(folder, "keys.parquet"))))


def splink_model(workload: str, data: DataSet) -> Path:
    def train(folder: Path) -> None:
        subprocess.run([*_splink_job(), "train", workload, data.folder, folder], check=True)

    version = _digest(HERE / "peer" / "splink_model.py")
    return kept(f"splink-model-{version}-{workload}-{data.folder.name}", train)


def _splink_job() -> list[Path]:
    requirements = HERE / "peer" / "requirements.txt"

    def install(folder: Path) -> None:
        venv.create(folder, with_pip=True, symlinks=True)
        subprocess.run([folder / "bin" / "pip", "install", "-qr", requirements], check=True)

    environment = kept(f"splink-{_digest(requirements)}", install)
    return [environment / "bin" / "python", HERE / "peer" / "splink_job.py"]


def _splink_spark_settings() -> list[str]:
    """Matchlake's own heap, collector and partitions, less what only Matchlake needs."""
    own = ("delta", "spark.sql.extensions", "catalog", "daemon", "extraClassPath")
    settings = {
        **{key: value for key, value in local_settings().items() if not any(w in key for w in own)},
        "spark.driver.memory": HEAP,
        "lineage": "parquet",
        # Splink divides this by as much as 10, and each of its steps should still use every core.
        "partitions": str(6 * (os.cpu_count() or 1)),
    }
    return [f"{key}={value}" for key, value in settings.items()]


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:8]

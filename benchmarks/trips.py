"""How often a record crosses from the engine to Python, and with how many bytes."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas as pd
import pyarrow as pa
from pyspark.sql import functions as F

import matching
from benchmarks.contenders import POLICY
from benchmarks.data import customers
from matching.engine.session import spark_session


def trips(records: int = 200_000, policy: Path = POLICY) -> None:
    """Rows and bytes that enter Python in each stage of a first run, for each record."""
    is_on_spark = os.environ.get("MATCHLAKE_ENGINE") == "spark"
    data, spark = (
        customers(records),
        spark_session() if is_on_spark else matching.embedded_session(),
    )
    with tempfile.TemporaryDirectory() as folder, ExitStack() as patches:
        # Files, since the functions may run in other processes.
        stage, counts = Path(folder, "stage"), Path(folder, "counts.csv")
        stage.write_text("read")

        def count(rows: int, size: int) -> None:
            with counts.open("a") as file:
                file.write(f"{stage.read_text()},{rows},{size}\n")

        frame_class = type(spark.range(0))
        patches.enter_context(
            patch.object(frame_class, "mapInArrow", _counting_map(frame_class.mapInArrow, count))
        )
        patches.enter_context(patch.object(F, "arrow_udf", _counting_udf(F.arrow_udf, count)))
        store = Path(folder, "store")
        matching.run(policy, data.records, store, spark=spark, progress=stage.write_text)
        found = pd.read_csv(counts, names=["stage", "rows", "bytes"])
    by_stage = found.groupby("stage", sort=False).sum() / records
    by_stage.loc["all"] = by_stage.sum()
    print(by_stage.round(2))


def _counting_map(map_in_arrow: Callable[..., Any], count: Callable[[int, int], None]) -> Any:
    def counting(frame: Any, function: Callable[..., Any], *arguments: Any) -> Any:
        def counted(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                count(len(batch), batch.nbytes)
                yield batch

        return map_in_arrow(frame, lambda batches: function(counted(batches)), *arguments)

    return counting


def _counting_udf(arrow_udf: Callable[..., Any], count: Callable[[int, int], None]) -> Any:
    def counting(function: Callable[..., pa.Array], returns: Any) -> Any:
        def counted(*arrays: pa.Array) -> pa.Array:
            count(len(arrays[0]), sum(array.nbytes for array in arrays))
            return function(*arrays)

        return arrow_udf(counted, returns)

    return counting

"""JSON Lines: every line is checked, then Spark reads them, scalars as the text they were."""

from collections.abc import Iterable, Iterator
from typing import IO
from urllib.parse import unquote

import pyarrow as pa
from pydantic_core import from_json
from pyspark.sql import DataFrame

from matching.errors import MatchlakeError
from matching.storage.options import ReadOptions
from matching.storage.sources.files import Files, RemoteFiles, require_spark_can_open
from matching.storage.sources.text import MAX_LINE_LENGTH, text_lines


def read_json_lines(files: Files, options: ReadOptions) -> DataFrame:
    require_spark_can_open(files.paths)
    suspects = _with_bad_lines(files) if isinstance(files, RemoteFiles) else files.paths
    files.inspect(check_json_lines, suspects)
    return files.spark.read.json(files.uris(files.paths), primitivesAsString=True, mode="FAILFAST")


def check_json_lines(path: str, stream: IO[bytes]) -> None:
    """Spark alone would name no line, and would drop a second object on one in silence."""
    lines = text_lines(path, stream, advice="JSON is always UTF-8: convert the file.")
    for number, line in enumerate(lines, 1):
        if fault := _fault(line):
            raise MatchlakeError(
                f"{path}:{number}: {fault}. JSON Lines has one whole object on each line; "
                "`jq -c '.[]'` makes that of an array."
            )


def _fault(line: str | bytes) -> str | None:
    try:
        return None if isinstance(from_json(line), dict) else "this is not a JSON object"
    except ValueError as error:
        if not line.strip():
            return None
        return f"this is not valid JSON ({str(error).replace('line 1 ', '')})"


def _with_bad_lines(files: RemoteFiles) -> list[str]:
    def find(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            lines = enumerate(batch["line"].to_pylist())
            bad = [n for n, line in lines if len(line) > MAX_LINE_LENGTH or _fault(line)]
            uris = batch["uri"].take(pa.array(bad, pa.int64())).unique()
            yield pa.RecordBatch.from_arrays([uris], ["uri"])

    found = files.lines().mapInArrow(find, "uri string").distinct()
    return sorted(unquote(row.uri) for row in found.collect())

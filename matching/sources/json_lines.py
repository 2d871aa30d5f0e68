"""JSON Lines: one pass checks every line and finds the columns, then Spark reads them as text.

Spark's own inference names no bad line, and loses a second object on a line, or a key that
differs from another in case, in silence.

A *shape* is the JSON value that stands for many: "" for any scalar, None for only nulls, and
objects and one-element arrays of shapes.
"""

import json
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import IO, Any
from urllib.parse import unquote

import pyarrow as pa
from pydantic_core import from_json
from pyspark.sql import DataFrame
from pyspark.sql.types import ArrayType, DataType, StringType, StructField, StructType

from matching.errors import MatchlakeError
from matching.sources.files import Files, RemoteFiles, require_spark_can_open
from matching.sources.headers import MAX_COLUMNS, column_names
from matching.sources.options import ReadOptions
from matching.sources.text import MAX_LINE_LENGTH, text_lines


def read_json_lines(files: Files, options: ReadOptions) -> DataFrame:
    require_spark_can_open(files.paths)
    shapes, unread = _scan(files) if isinstance(files, RemoteFiles) else ([], files.paths)
    shapes += files.inspect(inspect_json_lines, unread).values()
    try:
        shape: dict[str, Any] = reduce(_merge, shapes, {})
    except ValueError as error:
        raise MatchlakeError(f"{files.location}: {error}.") from None
    if not shape:
        return files.spark.range(0).select()
    schema = _struct(shape, files.location)
    return files.spark.read.json(files.uris(files.paths), schema, mode="FAILFAST")


def inspect_json_lines(path: str, stream: IO[bytes]) -> dict[str, Any]:
    """The shape of the file's objects."""
    shape: dict[str, Any] = {}
    lines = text_lines(path, stream, advice="JSON is always UTF-8: convert the file.")
    for number, line in enumerate(lines, 1):
        try:
            _add_line(shape, line)
        except ValueError as error:
            raise MatchlakeError(f"{path}:{number}: {error}.") from None
    return shape


def _add_line(shape: dict[str, Any], line: str) -> None:
    advice = "JSON Lines has one whole object on each line; `jq -c '.[]'` makes that of an array"
    try:
        record = from_json(line, cache_strings="keys")
    except ValueError as error:
        if not line.strip(" \t\r\n"):
            return
        raise ValueError(f"this is not valid JSON. {advice}") from error
    if not isinstance(record, dict):
        raise ValueError(f"this is not a JSON object. {advice}")
    _merge(shape, record)


def _merge(shape: Any, value: Any) -> Any:
    """The shape that also fits the value. Where kinds clash, the value is read as JSON text."""
    if value is None:
        return shape
    if isinstance(value, dict) and isinstance(shape, dict | None):
        shape = {} if shape is None else shape
        for key, inner in value.items():
            if (known := shape.get(key)) != "":
                shape[key] = _merge(known, inner)
        if len(shape) > MAX_COLUMNS:
            raise ValueError(f"an object has more keys than the limit of {MAX_COLUMNS:,}")
        return shape
    if isinstance(value, list) and isinstance(shape, list | None):
        return [reduce(_merge, value, shape[0] if shape else None)]
    return ""


def _struct(shape: dict[str, Any], where: str) -> StructType:
    keys = sorted(shape)
    column_names(keys, where, advice="JSON keys may not differ only in case.")
    return StructType([StructField(key, _spark_type(shape[key], where)) for key in keys])


def _spark_type(shape: Any, where: str) -> DataType:
    if isinstance(shape, list):
        return ArrayType(_spark_type(shape[0], where))
    return _struct(shape, where) if shape else StringType()


def _scan(files: RemoteFiles) -> tuple[list[Any], list[str]]:
    """From one distributed pass: the shapes found, and the files that have a bad line."""

    def scan(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        shape: dict[str, Any] = {}
        bad = set()
        for batch in batches:
            for position, line in enumerate(batch["line"].to_pylist()):
                try:
                    _add_line(shape, line.decode())
                    fits = len(line) <= MAX_LINE_LENGTH
                except ValueError:
                    fits, shape = False, {}
                if not fits:
                    bad.add(unquote(batch["uri"][position].as_py()))
        yield pa.RecordBatch.from_pydict({"found": [json.dumps([shape, sorted(bad)])]})

    rows = files.lines().mapInArrow(scan, "found string").distinct().collect()
    found = [json.loads(row.found) for row in rows]
    return [shape for shape, _ in found], sorted({path for _, bad in found for path in bad})

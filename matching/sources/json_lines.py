"""JSON Lines: one pass checks every line and finds the columns, and a second reads them as text.

Spark's own reader names no bad line, and loses a second object on a line, or a key that
differs from another in case, in silence.

A *shape* is the JSON value that stands for many: "" for any scalar, None for only nulls, and
objects and one-element arrays of shapes.
"""

import json
from collections.abc import Iterable, Iterator
from functools import partial, reduce
from itertools import accumulate
from typing import IO, Any
from urllib.parse import unquote

import pyarrow as pa
from pydantic_core import from_json
from pyspark.sql import DataFrame

from matching.errors import MatchlakeError
from matching.sources.arrow_types import MAX_NESTING, spark_schema
from matching.sources.files import Files, LocalFiles, RemoteFiles
from matching.sources.headers import MAX_COLUMNS, column_names
from matching.sources.options import ReadOptions
from matching.sources.text import MAX_LINE_LENGTH, text_lines


class _Number(str):
    """A number as the file spells it."""


def read_json_lines(files: Files, options: ReadOptions) -> DataFrame:
    shapes, unread = _scan(files) if isinstance(files, RemoteFiles) else ([], files.paths)
    shapes += files.inspect(inspect_json_lines, unread).values()
    try:
        shape: dict[str, Any] = reduce(_merge, shapes, {})
    except ValueError as error:
        raise MatchlakeError(f"{files.location}: {error}.") from None
    if not shape:
        return files.spark.range(0).select()
    schema = pa.schema(list(_arrow_type(shape, files.location)))
    parser = partial(json_rows, schema=schema)
    if isinstance(files, LocalFiles):
        return files.parse_lines(parser, files.paths, spark_schema(schema))

    def parse(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield from parser(b"\n".join(batch["line"].to_pylist())).to_batches()

    assert isinstance(files, RemoteFiles)
    return files.lines().select("line").mapInArrow(parse, spark_schema(schema))


def json_rows(lines: bytes, schema: pa.Schema) -> pa.Table:
    """Lines that have been inspected, as rows of the schema that their shape gave."""
    objects = b",".join(line for line in lines.splitlines() if line.strip())
    as_written = dict.fromkeys(("parse_int", "parse_float", "parse_constant"), _Number)
    records = json.loads(b"[" + objects + b"]", **as_written)  # type: ignore[arg-type]
    columns = [_array([one.get(field.name) for one in records], field.type) for field in schema]
    return pa.table(columns, schema=schema)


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
        if "recursion limit" in str(error):
            raise ValueError(f"this is nested far over the limit of {MAX_NESTING} levels") from None
        raise ValueError(f"this is not valid JSON. {advice}") from error
    if not isinstance(record, dict):
        raise ValueError(f"this is not a JSON object. {advice}")
    _merge(shape, record)


def _merge(shape: Any, value: Any) -> Any:
    """The shape that also fits the value.

    Beside arrays a single value is an array of one. Beside scalars an object is its JSON text.
    """
    if value is None:
        return shape
    if isinstance(value, list) or isinstance(shape, list):
        items = value if isinstance(value, list) else [value]
        return [reduce(_merge, items, shape[0] if isinstance(shape, list) else shape)]
    if isinstance(value, dict) and shape != "":
        shape = {} if shape is None else shape
        for key, inner in value.items():
            if (known := shape.get(key)) != "" or isinstance(inner, list):
                shape[key] = _merge(known, inner)
        if len(shape) > MAX_COLUMNS:
            raise ValueError(f"an object has more keys than the limit of {MAX_COLUMNS:,}")
        return shape
    return ""


def _arrow_type(shape: Any, where: str) -> pa.DataType:
    """A key that never has a value has no type, and so takes that of other sources and nights."""
    if isinstance(shape, list):
        return pa.list_(_arrow_type(shape[0], where))
    if not shape:
        return pa.string() if shape == "" else pa.null()
    keys = sorted(shape)
    column_names(keys, where, advice="JSON keys may not differ only in case.")
    return pa.struct([(key, _arrow_type(shape[key], where)) for key in keys])


def _array(values: list[Any], kind: pa.DataType) -> pa.Array:
    if pa.types.is_null(kind):
        return pa.nulls(len(values))
    if pa.types.is_string(kind):
        texts = [v if v is None or isinstance(v, str) else _json_text(v) for v in values]
        return pa.array(texts, kind)
    absent = pa.array([value is None for value in values], pa.bool_())
    if pa.types.is_struct(kind):
        members = [_array([(v or {}).get(one.name) for v in values], one.type) for one in kind]
        return pa.StructArray.from_arrays(members, fields=list(kind), mask=absent)
    lists = [v if isinstance(v, list) else [] if v is None else [v] for v in values]
    offsets = pa.array([0, *accumulate(map(len, lists))], pa.int32())
    items = _array([item for one in lists for item in one], kind.value_type)
    return pa.ListArray.from_arrays(offsets, items, mask=absent)


def _json_text(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{','.join(f'{_json_text(k)}:{_json_text(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{','.join(map(_json_text, value))}]"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)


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

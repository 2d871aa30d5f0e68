"""CSV files and workbooks as frames of text: inspected one by one, then aligned by name."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial, reduce
from typing import IO, TypeVar
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField, StructType

from matching.engine.base import engine_of
from matching.errors import MatchlakeError
from matching.sources.delimited import (
    CsvLayout,
    csv_rows,
    inspect_csv,
    is_footer_line,
    plain_row_pattern,
    plain_rows,
    sniff,
)
from matching.sources.files import Files, LocalFiles, RemoteFiles, spark_can_open
from matching.sources.footers import footer_error, without_footer
from matching.sources.formula_marks import SIGN_OF_A_MARK, unmarked
from matching.sources.headers import SAMPLE_ROWS, Layout
from matching.sources.options import ReadOptions
from matching.sources.text import MAX_LINE_LENGTH, is_utf8
from matching.sources.workbooks import inspect_sheet, sheet_rows

AnyLayout = TypeVar("AnyLayout", bound=Layout)
RowReader = Callable[[str, IO[bytes], AnyLayout], Iterable[list[str]]]

_BATCH_CHARACTERS = 2**21


def read_csv(files: Files, options: ReadOptions) -> DataFrame:
    layouts: dict[str, CsvLayout | None] = {}
    if isinstance(files, RemoteFiles) and is_utf8(options.encoding):
        layouts.update(_plain_remote_files(files, options))
    rest = [path for path in files.paths if path not in layouts]
    layouts.update(files.inspect(partial(inspect_csv, options=options), rest))
    for path, layout in layouts.items():
        if layout and (
            (layout.footer_row and options.footer == "skip") or not spark_can_open(path)
        ):
            layouts[path] = replace(layout, plain=False)

    def read(layout: CsvLayout, paths: list[str]) -> DataFrame:
        has_reader = engine_of(files.spark).has_readers
        if layout.plain and isinstance(files, LocalFiles) and not has_reader:
            schema = _text_schema(layout)
            parser = partial(plain_rows, layout=layout, names=schema.names)
            return files.parse_lines(parser, paths, schema, header=True)
        if layout.plain:
            return _read_with_spark(files, layout, paths)
        return _read_with_python(files, options, csv_rows, layout, paths)

    frame = _aligned(files, options, layouts, read)
    return unmarked(frame) if any(one and one.may_have_marks for one in layouts.values()) else frame


def read_excel(files: Files, options: ReadOptions) -> DataFrame:
    layouts = files.inspect(partial(inspect_sheet, options=options), files.paths)
    return _aligned(files, options, layouts, partial(_read_with_python, files, options, sheet_rows))


def _aligned(
    files: Files,
    options: ReadOptions,
    layouts: Mapping[str, AnyLayout | None],
    read: Callable[[AnyLayout, list[str]], DataFrame],
) -> DataFrame:
    """All files under the first one's names. `read` gives columns c0, c1 … in a file's order."""
    groups = defaultdict(list)
    for path, layout in sorted(layouts.items()):
        if layout:
            groups[layout].append(path)
        if layout and layout.footer_row and not options.footer:
            raise footer_error(path, layout.footer_row)
    if not groups:
        return files.spark.range(0).select()
    model, (model_path, *_) = next(iter(groups.items()))
    wanted = [name.lower() for name in model.names]
    frames = []
    for layout, paths in groups.items():
        columns = {name.lower(): f"c{n}" for n, name in enumerate(layout.names)}
        if odd := sorted(columns.keys() ^ set(wanted)):
            raise MatchlakeError(
                f'{paths[0]} and {model_path} have different columns: only one has "{odd[0]}". '
                "Give them as separate inputs."
            )
        frames.append(read(layout, paths).selectExpr(*(columns[name] for name in wanted)))
    return reduce(lambda above, below: above.union(below), frames).toDF(*model.names)


def _text_schema(layout: Layout) -> StructType:
    return StructType([StructField(f"c{n}", StringType()) for n in range(len(layout.names))])


def _read_with_spark(files: Files, layout: CsvLayout, paths: list[str]) -> DataFrame:
    schema = _text_schema(layout)
    frame = files.spark.read.csv(
        files.uris(paths), schema, sep=layout.delimiter, escape='"', header=True, mode="FAILFAST"
    )
    filled = (f"IF(btrim({name}, ' \t') != '', 1, NULL)" for name in schema.names)
    # Not a filter: Spark restates a filter for every subset of the columns that are renamed later.
    once_if_filled = f"explode(if(coalesce({', '.join(filled)}) IS NULL, NULL, array(1))) AS filled"
    return frame.selectExpr("*", once_if_filled).drop("filled")


def _read_with_python(
    files: Files,
    options: ReadOptions,
    rows: RowReader[AnyLayout],
    layout: AnyLayout,
    paths: list[str],
) -> DataFrame:
    schema = _text_schema(layout)
    names = schema.names

    def parse(path: str, stream: IO[bytes]) -> Iterator[pa.RecordBatch]:
        found = rows(path, stream, layout)
        for chunk in _chunks(without_footer(found) if options.footer == "skip" else found):
            columns = [pa.array(cells, pa.string()) for cells in zip(*chunk, strict=True)]
            nulled = [pc.if_else(pc.equal(column, ""), None, column) for column in columns]
            yield pa.RecordBatch.from_arrays(nulled[: len(names)], names)

    return files.parse(parse, paths, schema)


def _chunks(rows: Iterable[list[str]]) -> Iterator[list[list[str]]]:
    chunk, size = [], 0
    for cells in rows:
        chunk.append(cells)
        size += len(cells) + sum(map(len, cells))
        if size >= _BATCH_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _plain_remote_files(files: RemoteFiles, options: ReadOptions) -> dict[str, CsvLayout]:
    """The files that are plain and start as the first does, found in one distributed scan."""
    first = replace(files, paths=files.paths[:1])
    head = [bytes(row.line) for row in first.lines().limit(SAMPLE_ROWS).collect()]
    try:
        layout = sniff(files.paths[0], io.BytesIO(b"\n".join(head)), options)
    except MatchlakeError:
        return {}  # the inspection of the whole file says why, with the true line number
    if layout is None or not layout.plain:
        return {}
    # Latin-1 maps bytes to characters one to one, so the pattern sees the bytes as they are.
    text = F.decode("line", "ISO-8859-1")
    fits = text.rlike(rf"\A{plain_row_pattern(layout, possessive=True)}\z")
    # Java's string functions replace bytes that are not UTF-8, so those do not survive one.
    decodes = F.regexp_replace(F.col("line").cast("string"), r"\A", "").cast("binary")
    fits &= (decodes == F.col("line")) & (F.length("line") < MAX_LINE_LENGTH)
    lines = files.lines().withColumn("position", F.monotonically_increasing_id())
    placed = F.struct("offset", "position", "line")
    is_filled = ~text.rlike(rf'\A[{layout.delimiter}" \t]*\z')
    per_file = lines.groupBy("uri").agg(
        F.min(fits).alias("fits"),
        F.min(placed).alias("start"),
        F.max(F.when(is_filled, placed)).alias("end"),
        F.max(text.rlike(SIGN_OF_A_MARK)).alias("marks"),
    )
    plain = per_file.where(F.col("fits") & (F.col("start.line") == F.lit(head[0])))
    # A file that ends in a footer is inspected whole, which finds that row's number.
    return {
        unquote(row.uri): replace(layout, may_have_marks=row.marks)
        for row in plain.select("uri", "marks", "end.line").collect()
        if not is_footer_line(bytes(row.line), layout)
    }

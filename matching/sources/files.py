"""A source's files, and how a Python function gets at their bytes wherever they are."""

import codecs
import gzip
import io
import os
import pickle
import re
import sys
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import IO, Any, TypeVar
from urllib.parse import unquote

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from matching.engine.base import engine_of
from matching.errors import MatchlakeError

Finding = TypeVar("Finding")
Inspector = Callable[[str, IO[bytes]], Finding]
Parser = Callable[[str, IO[bytes]], Iterable[pa.RecordBatch]]
# Takes whole lines, with no byte-order mark.
LineParser = Callable[[bytes], pa.Table]

_BYTES_OF_A_TASK = 2**25
_BYTES_OF_A_BLOCK = 2**22


@dataclass(frozen=True)
class Files(ABC):
    spark: SparkSession
    location: str
    paths: list[str]
    folder: str | None  # as Spark names it, if the location is one folder

    @abstractmethod
    def uris(self, paths: Iterable[str]) -> list[str]:
        """The paths as Spark's readers take them."""

    @abstractmethod
    def inspect(self, inspector: Inspector[Finding], paths: list[str]) -> dict[str, Finding]:
        """What the inspector finds in each file. Raises the first file's MatchlakeError."""

    @abstractmethod
    def parse(self, parser: Parser, paths: list[str], schema: StructType) -> DataFrame:
        """The rows that the parser yields, on executors, from one whole file at a time."""


class LocalFiles(Files):
    """Files that this process can open. Inspecting them costs no Spark job."""

    def uris(self, paths: Iterable[str]) -> list[str]:
        engine = engine_of(self.spark)
        return [escape_glob(engine.local_uri(path, self.location)) for path in paths]

    def inspect(self, inspector: Inspector[Finding], paths: list[str]) -> dict[str, Finding]:
        findings = {}
        for path in paths:
            with opened(path) as stream:
                findings[path] = inspector(path, stream)
        return findings

    def parse(self, parser: Parser, paths: list[str], schema: StructType) -> DataFrame:
        def parse_file(path: str, absolute: str) -> Iterator[pa.RecordBatch]:
            with opened(absolute) as stream:
                yield from parser(path, stream)

        tasks = [(path, os.path.abspath(path)) for path in paths]
        return batches_by_task(self.spark, parse_file, tasks, schema)

    def parse_lines(
        self, parser: LineParser, paths: list[str], schema: StructType, header: bool = False
    ) -> DataFrame:
        """As `parse`, where each line stands by itself, so that tasks can share a large file."""

        def parse_part(path: str, start: int, end: int) -> Iterator[pa.RecordBatch]:
            with opened(path) as stream:
                for lines in _whole_lines(stream, start, end, header):
                    yield from parser(lines).to_batches()

        tasks = [(path, *part) for path in map(os.path.abspath, paths) for part in _parts(path)]
        return batches_by_task(self.spark, parse_part, tasks, schema)


class RemoteFiles(Files):
    """Files that only Spark can reach: in an object store, or on a Connect server."""

    def uris(self, paths: Iterable[str]) -> list[str]:
        return [escape_glob(path) for path in paths]

    def lines(self) -> DataFrame:
        """Every line, split across tasks: uri, offset (of its split) and line (raw bytes)."""
        return self.spark.read.text(self.uris(self.paths)).select(
            F.col("_metadata.file_path").alias("uri"),
            F.col("_metadata.file_block_start").alias("offset"),
            F.col("value").cast("binary").alias("line"),
        )

    def inspect(self, inspector: Inspector[Finding], paths: list[str]) -> dict[str, Finding]:
        def inspect_files(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for path, content in _contents(batches):
                finding: Any
                try:
                    with opened(path, content) as stream:
                        finding = inspector(path, stream)
                except MatchlakeError as error:
                    finding = error
                yield pa.RecordBatch.from_pydict({"found": [pickle.dumps((path, finding))]})

        if not paths:
            return {}
        rows = self._whole(paths).mapInArrow(inspect_files, "found binary").collect()
        findings = dict(sorted((pickle.loads(row.found) for row in rows), key=lambda f: f[0]))
        for finding in findings.values():
            if isinstance(finding, MatchlakeError):
                raise finding
        return findings

    def parse(self, parser: Parser, paths: list[str], schema: StructType) -> DataFrame:
        def parse_files(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for path, content in _contents(batches):
                with opened(path, content) as stream:
                    yield from parser(path, stream)

        return self._whole(paths).mapInArrow(parse_files, schema)

    def _whole(self, paths: list[str]) -> DataFrame:
        files = self.spark.read.format("binaryFile").load(self.uris(paths))
        return files.select("_metadata.file_path", "content")


def batches_by_task(
    spark: SparkSession,
    read: Callable[..., Iterable[pa.RecordBatch]],
    tasks: Sequence[tuple[Any, ...]],
    schema: StructType,
) -> DataFrame:
    """The rows that `read` yields, on executors, for each tuple of arguments."""

    def read_all(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for number in (number for batch in batches for number in batch["id"].to_pylist()):
            yield from read(*tasks[number])

    return spark.range(0, len(tasks), 1, len(tasks)).mapInArrow(read_all, schema)


@contextmanager
def opened(path: str, content: bytes | None = None) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked if its name ends in .gz."""
    try:
        with open(path, "rb") if content is None else io.BytesIO(content) as raw:
            stream: Any = gzip.GzipFile(fileobj=raw) if path.lower().endswith(".gz") else raw
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise MatchlakeError(f"{path} is not a whole gzip file. Copy it again.") from None
    except OSError as error:
        raise MatchlakeError(f"Cannot read {path}: {error.strerror or error}.") from None


def escape_glob(path: str) -> str:
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path)


def spark_can_open(path: str) -> bool:
    """Spark skips some names in silence, and trips over others."""
    name = os.path.basename(path)
    return not (name.startswith((".", "_")) or ":" in name or name.endswith((".GZ", ".Gz")))


def _parts(path: str) -> list[tuple[int, int]]:
    """Each task's first byte and the byte after its last. A packed file has no middle to seek."""
    size = 0 if path.lower().endswith(".gz") else os.path.getsize(path)
    return list(pairwise([0, *range(_BYTES_OF_A_TASK, size, _BYTES_OF_A_TASK), sys.maxsize]))


def _whole_lines(stream: IO[bytes], start: int, end: int, header: bool) -> Iterator[bytes]:
    """In blocks, the lines that begin between two positions."""
    if start or header:
        stream.seek(max(start - 1, 0))
        stream.readline()
    elif stream.read(3) != codecs.BOM_UTF8:
        stream.seek(0)
    while block := stream.read(max(min(end - stream.tell(), _BYTES_OF_A_BLOCK), 0)):
        yield block if block.endswith(b"\n") else block + stream.readline()


def _contents(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[str, bytes]]:
    for batch in batches:
        for uri, content in zip(*batch.columns, strict=True):
            yield unquote(uri.as_py()), content.as_py()

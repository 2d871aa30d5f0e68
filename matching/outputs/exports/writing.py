"""Exports: a frame as one file, as CSV on standard output, or as a database table."""

import errno
import os
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from pyspark.sql import DataFrame

from matching.engine.base import engine_of
from matching.engine.collecting import arrow_batches
from matching.engine.temporary_files import remove_if_killed
from matching.errors import MatchlakeError
from matching.outputs.exports.delimited import write_csv
from matching.outputs.exports.flattening import flattened
from matching.outputs.exports.parquet import write_parquet
from matching.outputs.exports.workbooks import check_fits_sheet, write_workbook
from matching.permissions import create_private
from matching.sources.jdbc import is_jdbc, write_jdbc
from matching.sources.options import WriteOptions, parse_options


def write_export(frame: DataFrame, target: str, options: Mapping[str, str] | None = None) -> None:
    """Write a .csv, .xlsx or .parquet file in the frame's order, `-` or a JDBC table.

    The driver holds two partitions at most, and a file appears whole or not at all.
    """
    settings = parse_options(WriteOptions, options)
    if is_jdbc(target):
        engine_of(frame.sparkSession).require_support("the export is to a database")
        return write_jdbc(flattened(frame), target, settings)
    if options:
        raise MatchlakeError(f"The option {next(iter(options))} is for JDBC tables, not files.")
    if target == "-":
        return _export_csv(frame, sys.stdout.buffer)
    export = _EXPORTERS.get(Path(target).suffix.lower())
    if export is None or "://" in target:
        raise MatchlakeError(
            f"Cannot export to {target}. Name a local file that ends in .csv, .xlsx or "
            ".parquet, a jdbc: URL, or - for standard output."
        )
    with replacing(Path(target).expanduser()) as stream:
        export(frame, stream)


def _export_csv(frame: DataFrame, stream: IO[bytes]) -> None:
    write_csv(frame.columns, arrow_batches(flattened(frame, as_text=True)), stream)


def _export_workbook(frame: DataFrame, stream: IO[bytes]) -> None:
    check_fits_sheet(frame.count(), len(frame.columns))
    write_workbook(frame.columns, arrow_batches(flattened(frame, local_time=True)), stream)


_EXPORTERS = {".csv": _export_csv, ".xlsx": _export_workbook, ".parquet": write_parquet}


@contextmanager
def _if_supported() -> Iterator[None]:
    """A mounted bucket or a Volume may have no permissions, and no way to force a write."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOTSUP, errno.ENOSYS, errno.EINVAL, errno.EPERM):
            raise


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` once it is complete."""
    real = path.resolve()
    partial = real.with_name(f".matchlake-{uuid.uuid4().hex}.partial")
    remove_if_killed(partial)
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        stream = create_private(partial)
        try:
            with stream:
                if real.is_file():
                    with _if_supported():
                        partial.chmod(real.stat().st_mode)
                yield stream
                stream.flush()
                with _if_supported():
                    os.fsync(stream.fileno())
            partial.replace(real)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise MatchlakeError(f"Cannot write {path}: {error.strerror or error}.") from None

"""Inputs: a location and its options in, a DataFrame of the values as written out."""

from collections.abc import Mapping
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from matching.engine.base import engine_of
from matching.engine.failures import plain_failure
from matching.errors import MatchlakeError
from matching.sources.files import LocalFiles
from matching.sources.grids import read_csv, read_excel
from matching.sources.headers import with_clean_names
from matching.sources.jdbc import is_jdbc, read_jdbc
from matching.sources.json_lines import read_json_lines
from matching.sources.locations import (
    delta_path,
    find_files,
    format_of,
    is_catalog_table,
    require_local_files,
)
from matching.sources.options import ReadOptions, parse_options
from matching.sources.parquet import read_parquet
from matching.sources.tables import read_catalog_table, read_delta

_FILE_READERS = {
    "csv": read_csv,
    "excel": read_excel,
    "jsonl": read_json_lines,
    "parquet": read_parquet,
}


def read_source(
    spark: SparkSession,
    location: str,
    options: Mapping[str, str] | None = None,
    may_be_empty: bool = False,
) -> DataFrame:
    """Read a file, folder, glob, Delta path, catalog table or JDBC table.

    Text files are checked whole before this returns. Input with no header, such as a file of no
    bytes, is refused, or if it `may_be_empty` has no columns. With the option `changes_since`, the
    rows are a Delta change feed: they also have `_change_type` and `_commit_version`.
    """
    settings = parse_options(ReadOptions, options)
    if is_jdbc(location):
        engine_of(spark).require_support("an input is a database")
        _refuse_change_feed("A JDBC table", settings)
        return with_clean_names(read_jdbc(spark, location, settings), f"{settings.table}")
    with plain_failure(f"Cannot read {location}"):
        frame = _read(spark, location, settings, may_be_empty)
        if not (frame.columns or may_be_empty):
            raise _empty_error(location)
        return with_clean_names(frame, location)


def _read(
    spark: SparkSession, location: str, options: ReadOptions, may_be_empty: bool
) -> DataFrame:
    if not location.strip():
        raise MatchlakeError("An input's location is empty. Name a file, a folder or a table.")
    if not engine_of(spark).has_readers:
        require_local_files(location, options)
    if is_catalog_table(spark, location, options):
        return read_catalog_table(spark, location, options)
    if path := delta_path(spark, location, options):
        return read_delta(spark, path, options)
    files = find_files(spark, location)
    _refuse_change_feed(location, options)
    if not files.paths:
        return spark.range(0).select()
    read = _FILE_READERS[format_of(files, options)]
    if isinstance(files, LocalFiles) and not may_be_empty:
        for file in map(Path, files.paths):
            # Spark and Hadoop write a file for a partition with no rows.
            if not (file.stat().st_size or file.name.startswith("part-")):
                raise _empty_error(str(file))
    return read(files, options)


def _empty_error(location: str) -> MatchlakeError:
    return MatchlakeError(
        f"{location} is empty: it has not even a header, as after a failed export or transfer. "
        "Make it again. For a source with no records, give a file with the header alone."
    )


def _refuse_change_feed(what: str, options: ReadOptions) -> None:
    if options.changes_since is not None:
        raise MatchlakeError(
            f"{what} is not a Delta table, so it has no change feed. Drop changes_since, or "
            "give it to one input alone with --read NAME.changes_since=VERSION."
        )

"""What a location names: a catalog table, a Delta table, or files of one format."""

import glob
import os
import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from matching.engine.base import engine_of
from matching.errors import MatchlakeError, NeedsSparkError, suggest
from matching.policy.golden import quoted_parts
from matching.sources.files import Files, LocalFiles, RemoteFiles, escape_glob
from matching.sources.options import ReadOptions

_SUFFIXES = {
    "csv": (".csv", ".tsv", ".tab", ".psv", ".txt"),
    "excel": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "parquet": (".parquet", ".pq"),
}
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")
_TABLE_NAME = re.compile(r"(?:\w+|`[^`]+`)(?:\.(?:\w+|`[^`]+`)){0,2}")
# Markers and checksums of Spark and Hadoop, and Excel's lock files.
_HIDDEN = (".", "_", "~$")


def require_local_files(location: str, options: ReadOptions) -> None:
    """The embedded engine reads only what is on this machine's disks."""
    local = _local_path(location)
    if local is None:
        raise NeedsSparkError("an input is not on this machine")
    if options.format == "table":
        raise NeedsSparkError("an input is a catalog table")
    if os.path.exists(local) or glob.glob(local, recursive=True):
        return
    if not (options.format or _format_by_name(location)) and _TABLE_NAME.fullmatch(location):
        raise NeedsSparkError(f"there is no file named {location}, so it would be a catalog table")
    raise MatchlakeError(_no_such_file(location))


def is_catalog_table(spark: SparkSession, location: str, options: ReadOptions) -> bool:
    if options.format is not None:
        return options.format == "table"
    if os.path.exists(location) or _format_by_name(location):
        return False
    try:
        return bool(_TABLE_NAME.fullmatch(location)) and spark.catalog.tableExists(location)
    except AnalysisException:  # a name of three parts, whose first is no catalog
        return False


def delta_path(spark: SparkSession, location: str, options: ReadOptions) -> str | None:
    """The path for Spark, if the location is a Delta table.

    No `format` overrides a Delta log: read as Parquet, the folder would give deleted rows too.
    """
    local = _local_path(location)
    if local is not None and os.path.exists(local):
        found = os.path.isdir(os.path.join(local, "_delta_log"))
        path = engine_of(spark).local_uri(local, location)
    elif not engine_of(spark).has_readers:  # A pattern.
        return None
    else:
        path = location.rstrip("/")
        found = _has_log(spark, path)
    return path if found or options.format == "delta" else None


def find_files(spark: SparkSession, location: str) -> Files:
    """The files at a location: on this machine if they are here, else wherever Spark looks."""
    local = _local_path(location)
    if local and os.path.exists(local):
        return _local_files(spark, location, local, [local])
    if local and (matches := glob.glob(local, recursive=True)):
        return _local_files(spark, location, local, matches)
    paths = _remote_paths(spark, location)
    if paths is None:
        raise MatchlakeError(_missing(spark, location))
    return RemoteFiles(spark, location, paths, location if _is_folder(location, paths) else None)


def format_of(files: Files, options: ReadOptions) -> str:
    examples = {options.format or _format_by_name(path): path for path in reversed(files.paths)}
    if len(examples) > 1:
        first, second, *_ = sorted(PurePosixPath(path).name for path in examples.values())
        raise MatchlakeError(
            f"{files.location} holds files of several kinds, such as {first} and {second}. "
            "Choose some with a pattern in quotes, such as 'folder/*.csv'."
        )
    [(name, path)] = examples.items()
    if name is None:
        raise MatchlakeError(
            f"Cannot tell the format of {path} from its name. Add --read format=csv "
            "(or parquet, jsonl, excel); unpack an archive other than gzip first."
        )
    if name != "parquet" and files.folder and len({os.path.dirname(p) for p in files.paths}) > 1:
        raise MatchlakeError(
            f"{files.location} holds files in several folders. Choose them with a pattern in "
            "quotes, such as 'folder/*.csv' or 'folder/*/*.csv'."
        )
    return name


def _format_by_name(path: str) -> str | None:
    name = path.lower().removesuffix(".gz")
    return next((kind for kind, suffixes in _SUFFIXES.items() if name.endswith(suffixes)), None)


def _local_path(location: str) -> str | None:
    if location.startswith("file:"):
        return unquote(re.sub(r"^file:(//)?", "", location))
    return None if _URI.match(location) else os.path.expanduser(location)


def _remote_paths(spark: SparkSession, location: str) -> list[str] | None:
    """None if there is no such place."""
    listing = spark.read.format("binaryFile").option("recursiveFileLookup", "true")
    try:
        return sorted(unquote(uri) for uri in listing.load(location).inputFiles())
    except AnalysisException as error:
        if "PATH_NOT_FOUND" in str(error):
            return None
        raise


def _is_folder(location: str, paths: list[str]) -> bool:
    names = [os.path.basename(path) for path in paths]
    return not glob.has_magic(location) and names != [os.path.basename(location)]


def _has_log(spark: SparkSession, path: str) -> bool:
    # Looking inside a file is an error on some file systems.
    if _format_by_name(path) and not _is_folder(path, _remote_paths(spark, path) or []):
        return False
    return not glob.has_magic(path) and bool(_remote_paths(spark, f"{path}/_delta_log/*.json"))


def _local_files(spark: SparkSession, location: str, local: str, matches: list[str]) -> LocalFiles:
    paths = set()
    for match in map(Path, matches):
        if match.is_dir():
            inside = (path for path in match.rglob("*") if not path.is_dir())
            paths |= {path for path in inside if not _is_hidden(path.relative_to(match))}
        elif matches == [local] or not _is_hidden(Path(match.name)):
            paths.add(match)
    for path in paths:
        if not path.is_file():
            raise MatchlakeError(f"{path} is not a regular file. Save its data to one first.")
    folder = (
        escape_glob(engine_of(spark).local_uri(local, location)) if os.path.isdir(local) else None
    )
    return LocalFiles(spark, location, sorted(map(str, paths)), folder)


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(_HIDDEN) and "=" not in part for part in path.parts)


def _missing(spark: SparkSession, location: str) -> str:
    if _TABLE_NAME.fullmatch(location) and not _format_by_name(location):
        nearest = suggest(location, _names_in(Path()) + _tables_beside(spark, location))
        return f"There is no file or table named {location}. {nearest}"
    return _no_such_file(location)


def _no_such_file(location: str) -> str:
    if glob.has_magic(location):
        return f"No file matches {location}."
    local = _local_path(location)
    if local is None:
        return f"{location} does not exist."
    absent = Path(local)
    while not absent.parent.is_dir():
        absent = absent.parent
    return f"{absent} does not exist. {suggest(absent.name, _names_in(absent.parent))}"


def _names_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob("[!.]*"))


def _tables_beside(spark: SparkSession, table: str) -> list[str]:
    schema, dot, _ = table.rpartition(".")
    within = f" IN {quoted_parts(schema)}" * bool(schema)
    try:
        return [schema + dot + row.tableName for row in spark.sql(f"SHOW TABLES{within}").collect()]
    except AnalysisException:
        return []

"""Database tables, read and written in partitions. The password comes from the environment."""

import re
from contextlib import AbstractContextManager

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import DateType, IntegralType, NumericType, StringType, StructType

from matching.engine.failures import plain_failure
from matching.errors import MatchlakeError, suggest
from matching.sources.options import JdbcOptions, ReadOptions, WriteOptions
from matching.sources.passwords import PASSWORD_VARIABLE, find_password, holds_secret

_ROWS_PER_TRIP = "10000"
_NAME = r'(?:[\w$]+|"[^"]+"|`[^`]+`|\[[^\]]+\])'
_TABLE_NAME = re.compile(rf"{_NAME}(?:\.{_NAME}){{0,2}}")
_DRIVERS = {"postgresql": "org.postgresql.Driver"}
_MAX_ORACLE_TEXT = 4000


def is_jdbc(location: str) -> bool:
    return location.startswith("jdbc:")


def read_jdbc(spark: SparkSession, url: str, options: ReadOptions) -> DataFrame:
    connection = _connection(url, options, "--read") | reading_settings(url)

    def load(table: str | None, **split: str) -> DataFrame:
        return spark.read.format("jdbc").options(**connection, **split, dbtable=table).load()

    with _failure(f"Cannot read the table {options.table}", connection):
        whole = load(options.table)
        column = _partition_column(whole.schema, options)
        if column is None or options.partitions == 1:
            return whole
        name = _quoted(column, url)
        bounds = f"(SELECT MIN({name}) AS lo, MAX({name}) AS hi FROM {options.table}) bounds"
        lowest, highest = load(bounds).collect()[0]
        if lowest is None:
            return whole
        if isinstance(whole.schema[column].dataType, NumericType):
            # The bounds only place the cuts: rows beyond them go to the outer partitions.
            lowest, highest = (min(max(int(n), -(2**62)), 2**62) for n in (lowest, highest))
        return load(
            options.table,
            partitionColumn=column,
            lowerBound=str(lowest),
            upperBound=str(highest),
            numPartitions=str(options.partitions),
        )


def write_jdbc(frame: DataFrame, url: str, options: WriteOptions) -> None:
    connection = _connection(url, options, "--write")
    settings = connection | writing_settings(url, frame.schema)
    writer = frame.repartition(options.partitions).write.format("jdbc")
    writer = writer.options(**settings, dbtable=options.table)
    try:
        with _failure(f"Cannot write the table {options.table}", connection):
            writer.mode("errorifexists" if options.mode == "create" else options.mode).save()
    except MatchlakeError as error:
        if options.mode == "create" and "already exists" in str(error):
            raise MatchlakeError(
                f"The table {options.table} already exists. Add --write mode=overwrite to "
                "replace it, or --write mode=append to add to it."
            ) from None
        raise


def reading_settings(url: str) -> dict[str, str]:
    settings = {"fetchsize": _ROWS_PER_TRIP}
    if _database(url) == "mysql" and "usecursorfetch" not in url.lower():
        # Otherwise the driver ignores the fetch size, and holds a whole partition in memory.
        settings["useCursorFetch"] = "true"
    return settings


def writing_settings(url: str, schema: StructType) -> dict[str, str]:
    settings = {"batchsize": _ROWS_PER_TRIP}
    if _database(url) == "postgresql":
        # Without the second setting, the driver's errors quote the rows that failed.
        settings |= {"reWriteBatchedInserts": "true", "logServerErrorDetail": "false"}
    texts = [field.name for field in schema if isinstance(field.dataType, StringType)]
    if _database(url) == "oracle" and texts:
        # Spark would give each 255 bytes.
        types = (f"`{name.replace('`', '``')}` VARCHAR({_MAX_ORACLE_TEXT})" for name in texts)
        settings["createTableColumnTypes"] = ", ".join(types)
    return settings


def _connection(url: str, options: JdbcOptions, flag: str) -> dict[str, str]:
    if holds_secret(url):
        raise MatchlakeError(
            "The JDBC URL holds a password or a key, which logs and process lists would show. "
            f"Put a password in the environment variable {PASSWORD_VARIABLE}, and a key in a "
            "file that the URL names."
        )
    if options.table is None:
        raise MatchlakeError(f"A JDBC URL needs a table. Add {flag} table=SCHEMA.NAME.")
    if not _TABLE_NAME.fullmatch(options.table):
        raise MatchlakeError(
            f"table={options.table} is not a table's name. Quote an unusual name as the "
            "database does; for a query, create a view."
        )
    password = find_password(options.password_env or PASSWORD_VARIABLE)
    if options.password_env and password is None:
        # Not quoted back: it may be the password itself, given by mistake.
        raise MatchlakeError("The environment variable that password_env names is not set.")
    settings = {
        "url": url,
        "user": options.user,
        "password": password,
        "driver": options.driver or _DRIVERS.get(_database(url)),
    }
    return {name: value for name, value in settings.items() if value is not None}


def _failure(what: str, connection: dict[str, str]) -> AbstractContextManager[None]:
    advice = (
        f"Check the URL, the options table and user, the password in {PASSWORD_VARIABLE}, "
        "and that the session has the database's JDBC driver."
    )
    return plain_failure(what, advice, secret=connection.get("password"))


def _partition_column(schema: StructType, options: ReadOptions) -> str | None:
    """The column asked for, else the first of whole numbers."""
    wanted = options.partition_column
    if wanted is None:
        return next((f.name for f in schema if isinstance(f.dataType, IntegralType)), None)
    field = next((f for f in schema if f.name.casefold() == wanted.casefold()), None)
    if field is None:
        raise MatchlakeError(
            f'The table {options.table} has no column "{wanted}". {suggest(wanted, schema.names)}'
        )
    if not isinstance(field.dataType, NumericType | DateType):
        raise MatchlakeError(
            f"partition_column={wanted} is of type {field.dataType.simpleString()}. "
            "Name a column of numbers or dates."
        )
    return field.name


def _database(url: str) -> str:
    return url.split(":")[1].lower()


def _quoted(column: str, url: str) -> str:
    quote = "`" if _database(url) in ("mysql", "mariadb") else '"'
    return quote + column.replace(quote, quote * 2) + quote

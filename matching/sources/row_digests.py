"""Ids for records that have none: a digest of the row, and a number for each copy of it."""

from collections.abc import Sequence

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from matching.columns import PREFIX, RECORD
from matching.engine.sql import as_text, column, find_column, id_of, user_columns
from matching.policy.mapping import ROW_DIGEST, deletion_column, id_column, name_key
from matching.policy.model import Settings

_COPY = f"{PREFIX}copy"
_HEX_DIGITS = 24


def with_row_digests(settings: Settings, frame: DataFrame, sources: Sequence[str]) -> DataFrame:
    """The order of the columns, their types and a new blank one leave a digest as it is."""
    is_wanted = any(id_column(settings, source) == ROW_DIGEST for source in sources)
    if not is_wanted or find_column(frame, ROW_DIGEST):
        return frame
    marks = {find_column(frame, deletion_column(settings, source)) for source in sources}
    cells = []
    for name in sorted(set(user_columns(frame)) - marks, key=name_key):
        text = as_text(column(name), frame.schema[name].dataType)
        cell = F.concat(
            F.lit(f"{name_key(name)}:"), F.length(text).cast("string"), F.lit(":"), text
        )
        cells.append(F.when(text != "", cell))
    digest = F.sha2(F.concat_ws(",", *cells), 256).substr(1, _HEX_DIGITS)
    # The letter keeps a spreadsheet from taking it for a number.
    return frame.withColumn(ROW_DIGEST, F.concat(F.lit("r"), digest))


def with_copies_numbered(settings: Settings, records: DataFrame) -> DataFrame:
    """Equal rows have one digest, so the second becomes DIGEST-2."""
    ids = (settings.record.id, *(one.id for one in settings.sources.values()))
    if ROW_DIGEST not in ids or ROW_DIGEST not in records.columns:
        return records
    copy = F.row_number().over(Window.partitionBy(RECORD).orderBy(RECORD))
    is_copy = (F.col(_COPY) > 1) & (F.col(ROW_DIGEST) == id_of())
    suffix = F.when(is_copy, F.concat(F.lit("-"), F.col(_COPY).cast("string"))).otherwise("")
    numbered = {name: F.concat(name, suffix) for name in (RECORD, ROW_DIGEST)}
    return records.withColumn(_COPY, copy).withColumns(numbered).drop(_COPY)

"""From label files and frames to labels of record keys."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from pyspark.sql import DataFrame, SparkSession

from matching.columns import DEFAULT_SOURCE, record_key
from matching.engine.sql import as_text, column
from matching.errors import MatchlakeError
from matching.labels.label_files import (
    READ_COLUMNS,
    SUFFIXES,
    LabelRow,
    column_name,
    read_label_file,
    read_label_table,
)
from matching.labels.pairs import UNSURE, Pair, ordered
from matching.sources.inputs import Source, read_inputs
from matching.store.record_names import records_called, show_record

LabelSources = Source | Sequence[Source]

# Labels are held on the driver.
MAX_LABELS = 200_000


def read_labels(spark: SparkSession, sources: LabelSources | None) -> list[LabelRow]:
    given = [] if sources is None else sources
    several = given if isinstance(given, list | tuple) else [given]
    rows = [row for source in several for row in _rows(spark, source)]
    if several and not any(row.label for row in rows):
        raise MatchlakeError("No pair has a label. Fill the label column, and save the file.")
    return rows


def identify(rows: Sequence[LabelRow], records: DataFrame) -> dict[Pair, LabelRow]:
    """Each pair that the rows name among these record keys, with its most definite row."""
    if not rows:
        return {}
    names = {name for row in rows for end in (row.left, row.right) for name in _spellings(*end)}
    keys = records_called(records, names)
    found: dict[Pair, LabelRow] = {}
    for row in rows:
        pair = ordered(_record(row.where, row.left, keys), _record(row.where, row.right, keys))
        if pair[0] == pair[1]:
            raise MatchlakeError(f"{row.where}: both ids name one record. Mend or delete the row.")
        earlier = found.setdefault(pair, row)
        if earlier.label in (None, UNSURE):
            found[pair] = row if row.label else earlier
        elif row.label not in (None, UNSURE, earlier.label):
            raise MatchlakeError(
                f"{row.where}: this pair is labelled {row.label}, but in {earlier.where} it is "
                f"labelled {earlier.label}. Correct one of the two."
            )
    return found


def labels_of(rows: Mapping[Pair, LabelRow]) -> dict[Pair, str]:
    return {pair: row.label for pair, row in rows.items() if row.label}


def _rows(spark: SparkSession, source: Source) -> list[LabelRow]:
    if isinstance(source, pd.DataFrame):
        return read_label_table("The labels", source)
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if path.suffix.lower() in SUFFIXES and path.is_file():
            return read_label_file(path)
    given = read_inputs(spark, source)[0]
    fields = [one for one in given.frame.schema if column_name(one.name) in READ_COLUMNS]
    texts = [as_text(column(one.name), one.dataType).alias(one.name) for one in fields]
    table = given.frame.select(*texts).limit(MAX_LABELS + 1).toPandas() if texts else pd.DataFrame()
    if len(table) > MAX_LABELS:
        raise MatchlakeError(f"{given.label} has more than {MAX_LABELS:,} labels. Give fewer.")
    return read_label_table(given.label, table)


def _spellings(source: str, record_id: str) -> list[str]:
    """As written; without spaces around it; without the apostrophe of an exported formula."""
    ids = (record_id, record_id.strip(), record_id.removeprefix("'"))
    with_source = [record_key(source, one) for one in ids if source]
    # An export says "default" where the input had no name. It may have been given one since.
    return with_source + list(ids) * (source in ("", DEFAULT_SOURCE))


def _record(where: str, end: tuple[str, str], keys: Mapping[str, set[str]]) -> str:
    names = _spellings(*end)
    fitting = next((keys[name] for name in names if name in keys), set())
    if not fitting:
        raise MatchlakeError(
            f'{where}: there is no record "{show_record(names[0])}". If it has been deleted '
            "or erased, delete the row. If not, correct the id: spreadsheets drop leading zeros "
            "and round long numbers."
        )
    if len(fitting) > 1:
        raise MatchlakeError(
            f'{where}: several sources have a record "{end[1]}". Say which, in the columns '
            "left_source and right_source."
        )
    return next(iter(fitting))

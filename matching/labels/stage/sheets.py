"""A sample as a table for people to fill in, with both records side by side."""

import codecs
import sys
from itertools import count
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, StringType, StructField

from matching.columns import RECORD, split_record_key
from matching.engine.collecting import collect
from matching.engine.delta.tables import DeltaTables
from matching.engine.sql import as_text, column, find_column, names_beside, user_columns
from matching.errors import MatchlakeError
from matching.labels.exact_ids import EXACT_IDS, pack
from matching.labels.label_files import read_label_file
from matching.labels.pairs import AUDIT, Labels, PairSample
from matching.outputs.exports.delimited import write_csv
from matching.outputs.exports.workbooks import write_workbook
from matching.outputs.exports.writing import replacing
from matching.store.publishing import snapshot_of
from matching.store.runs import find_run
from matching.store.table_names import ENDS
from matching.store.tables import Snapshot

STANDARD_OUTPUT = "-"
_MAX_SHOWN_LENGTH = 2_000


def side_by_side(tables: DeltaTables, sample: PairSample, labels: Labels) -> pd.DataFrame:
    run = find_run(tables, sample.run_id)
    snapshot = snapshot_of(tables, run)
    pairs = [one.pair for one in sample.pairs]
    ends = [(*split_record_key(left), *split_record_key(right)) for left, right in pairs]
    if len(run.statistics["sources"]) == 1:
        ends = [("", left, "", right) for _, left, _, right in ends]
    columns = {
        "pair": pa.array(range(1, len(pairs) + 1)),
        "label": pa.array([labels.get(pair) for pair in pairs], pa.string()),
    }
    for name, parts in zip(ENDS, zip(*ends, strict=True), strict=True):
        if any(parts):
            columns[name] = pa.array(parts)
    values = _values(snapshot, sorted({record for pair in pairs for record in pair}))
    # A user's column called id must not be read back as left_id.
    names = names_beside(["id", "source"], list(values.columns))
    for name, own in zip(names, values.columns, strict=True):
        for side, keys in zip(("left", "right"), zip(*pairs, strict=True), strict=True):
            shown = values[own].loc[list(keys)]
            columns[f"{side}_{name}"] = pa.array(shown, pa.string(), from_pandas=True)
    if sample.purpose == AUDIT:
        columns["stratum"] = pa.array([one.stratum for one in sample.pairs])
        columns["weight"] = pa.array([round(one.weight or 0, 4) for one in sample.pairs])
    columns[EXACT_IDS] = pa.array(map(pack, ends), pa.string())
    return pa.table(columns).to_pandas()


def check_target(target: str) -> None:
    is_file = Path(target).suffix.lower() in (".csv", ".xlsx", ".parquet") and "://" not in target
    if not (is_file or target == STANDARD_OUTPUT):
        raise MatchlakeError(
            f"Cannot write a sample to {target}. Name a local file that ends in .xlsx, .csv or "
            ".parquet, or - for standard output."
        )


def write_sheet(rows: pd.DataFrame, target: str) -> Path | None:
    """A file in the way that may hold someone's labels is moved aside. Returns its new name."""
    sheet = pa.Table.from_pandas(rows, preserve_index=False)
    if target == STANDARD_OUTPUT:
        write_csv(sheet.column_names, sheet.to_batches(), sys.stdout.buffer)
        return None
    path = Path(target).expanduser()
    with replacing(path) as stream:
        if path.suffix.lower() == ".xlsx":
            write_workbook(sheet.column_names, sheet.to_batches(), stream)
        elif path.suffix.lower() == ".parquet":
            pq.write_table(sheet, stream)
        else:
            stream.write(codecs.BOM_UTF8)  # Without it, Excel garbles all but ASCII.
            write_csv(sheet.column_names, sheet.to_batches(), stream)
        if not _may_hold_labels(path):
            return None
        names = (path.with_suffix(f".{number}.bak{path.suffix}") for number in count(1))
        return path.rename(next(name for name in names if not name.exists()))


def _may_hold_labels(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return False
    try:
        return any(row.label for row in read_label_file(path))
    except MatchlakeError:
        return True


def shown_columns(snapshot: Snapshot) -> list[str]:
    """The users' columns but those that name a record; of mapped sources, the common ones."""
    records, settings = snapshot.records, snapshot.policy.settings
    common = [
        find_column(records, name) for one in settings.sources.values() for name in one.columns
    ]
    read = [find_column(records, one.column) for one in snapshot.plan.readers.values()]
    names = [*common, *read] if common else user_columns(records)
    return [name for name in dict.fromkeys(names) if name and name not in _naming_columns(snapshot)]


def _values(snapshot: Snapshot, keys: list[str]) -> pd.DataFrame:
    """By record key, as text."""
    records = snapshot.records
    wanted = records.sparkSession.createDataFrame(pd.DataFrame({RECORD: keys}))
    # What the policy does not read may be just what tells a person the answer.
    others = [name for name in user_columns(records) if name not in _naming_columns(snapshot)]
    texts = [
        _readable(records.schema[name]).substr(1, _MAX_SHOWN_LENGTH).alias(name)
        for name in dict.fromkeys([*shown_columns(snapshot), *others])
    ]
    found = records.join(F.broadcast(wanted), RECORD).select(RECORD, *texts)
    return collect(found).to_pandas().set_index(RECORD)


def _naming_columns(snapshot: Snapshot) -> set[str | None]:
    record = snapshot.policy.settings.record
    return {find_column(snapshot.records, name) for name in (record.id, record.source)}


def _readable(field: StructField) -> Column:
    if isinstance(field.dataType, ArrayType) and isinstance(field.dataType.elementType, StringType):
        return F.array_join(column(field.name), "; ")
    return as_text(column(field.name), field.dataType)

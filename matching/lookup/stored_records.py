"""A run's records in the order of their keys, a column at a time."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import NAME_KEY, RECORD, raw_column, shared_column, value_column
from matching.fields.preparation import Shared, field_text, prepare
from matching.fields.shared_values import shared_values
from matching.fields.spec import Field
from matching.fields.value_text import to_text
from matching.lookup.mapped_tables import in_one_piece, mapped_file
from matching.lookup.served_policy import FieldColumns, ServedPolicy
from matching.store.arrow_tables import standing_table
from matching.store.run_rows import Run
from matching.store.table_names import RECORDS

_PREPARED_AT_ONCE = 20_000


class StoredRecords:
    """If other code prepared them, they are prepared again, as the next run will do.

    `scratch` is a folder for what that gives.
    """

    def __init__(self, store: Path, run: Run, served: ServedPolicy, scratch: Path) -> None:
        self._run, self._served = run, served
        table = standing_table(store, run, RECORDS)
        assert table
        self._table = table
        self._order = pc.sort_indices(self._read(RECORD)).to_numpy().astype(np.int32)
        self._prepared = self._prepare(scratch / "prepared", {}) if served.is_outdated else None
        limited = served.preparation.limited_fields if served.is_outdated else []
        shared = {spec.name: shared_values(self.holders(spec), spec) for spec in limited}
        if any(shared.values()):
            self._prepared = self._prepare(scratch / "reduced", shared)

    def column(self, name: str) -> pa.Array:
        if self._prepared is not None and name in self._prepared.column_names:
            return in_one_piece(self._prepared[name]).take(self._order)
        return self._read(name).take(self._order)

    def holders(self, spec: Field) -> pa.Table:
        """What is needed to count the names that hold a field's values."""
        read = (NAME_KEY, value_column(spec.name), shared_column(spec.name))
        return pa.table({name: self.column(name) for name in read})

    def _read(self, name: str) -> pa.Array:
        return in_one_piece(self._table.read([name])[name])

    def _prepare(self, path: Path, shared: Shared) -> pa.Table:
        """In the order of the files, and mapped from disk."""
        preparation, readings = self._served.preparation, self._served.readings
        pieces = (
            piece
            for rows in self._table.read_by_file([RECORD, *self._served.columns])
            for piece in rows.to_batches(_PREPARED_AT_ONCE)
        )
        with pa.ipc.new_file(str(path), preparation.schema) as file:
            for piece in pieces:
                raw = {
                    raw_column(spec.name): _raw(piece, readings[spec.name], spec)
                    for spec in preparation.fields
                }
                raw[RECORD] = piece[RECORD]
                file.write_batch(prepare(preparation, raw, self._run.state.conventions, shared))
        return mapped_file(path).read_all()


def _raw(records: pa.RecordBatch, reading: FieldColumns, spec: Field) -> pa.Array:
    columns = [records[name] for name in reading.columns]
    if reading.join:
        return reading.joined([field_text(spec, one) for one in columns])
    if not reading.is_list or pa.types.is_list(columns[0].type):
        return columns[0]
    count, width = len(records), len(columns)
    by_record = np.arange(count * width).reshape(width, count).T.ravel()
    values = pa.concat_arrays([to_text(one) for one in columns]).take(by_record)
    return pa.ListArray.from_arrays(np.arange(count + 1, dtype=np.int32) * width, values)

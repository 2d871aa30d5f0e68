"""A run's records in the order of their keys, a column at a time."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import DIGEST, RECORD, raw_column
from matching.fields.preparation import prepare
from matching.fields.value_text import to_text
from matching.lookup.mapped_tables import in_one_piece
from matching.lookup.served_policy import FieldColumns, ServedPolicy
from matching.store.arrow_tables import pinned_table
from matching.store.run_rows import Run
from matching.store.table_names import RECENT_RECORDS, RECORDS

_PREPARED_AT_ONCE = 20_000


class StoredRecords:
    """If other code prepared them, they are prepared again, as the next run will do."""

    def __init__(self, store: Path, run: Run, served: ServedPolicy) -> None:
        self._run, self._served = run, served
        self._tables = [
            table for name in (RECORDS, RECENT_RECORDS) if (table := pinned_table(store, run, name))
        ]
        keys = self._read(RECORD)
        is_live = np.ones(len(keys), bool)
        if recent := self._tables[1:]:
            # As `store.record_index` has it: recent rows replace, or with no digest delete.
            rows = recent[0].read([RECORD, DIGEST])
            older = keys[: len(keys) - len(rows)]
            is_replaced = pc.is_in(older, rows[RECORD].combine_chunks().cast(keys.type))
            is_live = np.r_[~is_replaced.to_numpy(False), rows[DIGEST].is_valid().to_numpy()]
        order = pc.sort_indices(keys).to_numpy()
        self._order = order[is_live[order]]
        self.keys = keys.take(self._order)

    def column(self, name: str) -> pa.Array:
        if self._served.is_outdated and name in self._prepared.column_names:
            return in_one_piece(self._prepared[name])
        return self._read(name).take(self._order)

    def _read(self, name: str) -> pa.Array:
        tables = [table.read([name]) for table in self._tables]
        return in_one_piece(pa.concat_tables(tables, promote_options="permissive")[name])

    @cached_property
    def _prepared(self) -> pa.Table:
        preparation, readings = self._served.preparation, self._served.readings
        raw = {raw_column(name): self._raw(reading) for name, reading in readings.items()}
        batches = [
            prepare(
                preparation,
                dict(zip(one.column_names, one.columns, strict=True)),
                self._run.state.conventions,
            )
            for one in pa.table(raw | {RECORD: self.keys}).to_batches(_PREPARED_AT_ONCE)
        ]
        return pa.Table.from_batches(batches, preparation.schema)

    def _raw(self, reading: FieldColumns) -> pa.Array:
        columns = [self._read(name).take(self._order) for name in reading.columns]
        if not reading.is_list or pa.types.is_list(columns[0].type):
            return columns[0]
        count, width = len(self.keys), len(columns)
        by_record = np.arange(count * width).reshape(width, count).T.ravel()
        values = pa.concat_arrays([to_text(one) for one in columns]).take(by_record)
        return pa.ListArray.from_arrays(np.arange(count + 1, dtype=np.int32) * width, values)

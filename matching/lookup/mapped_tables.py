"""Arrow files that are mapped from disk, so that all workers share one copy and open it at once."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# The column of numbers by which a table is sorted, if it is.
KEY = "key"
# Python's lock is held while so many texts are hashed, and a server goes on answering meanwhile.
_TEXTS_AT_ONCE = 20_000
_HASHED_AT_ONCE = 1_000_000
_MAX_STRING_BYTES = 2**31 - 1
_SCHEMA = "schema.arrow"

Column: TypeAlias = pa.Array | np.ndarray


class MappedTable:
    """A folder with a file for each column, so that it is written with one column in memory."""

    def __init__(self, folder: Path, name: str) -> None:
        schema = mapped_file(folder / name / _SCHEMA).schema
        files = (
            mapped_file(folder / name / f"{position}.arrow") for position in range(len(schema))
        )
        self.rows = pa.record_batch([one.get_batch(0).column(0) for one in files], schema=schema)
        self._numbers: dict[str, np.ndarray] = {}
        self._has_large_strings = pa.large_string() in schema.types

    def __len__(self) -> int:
        return int(self.rows.num_rows)

    def numbers(self, name: str) -> np.ndarray:
        if name not in self._numbers:
            self._numbers[name] = self.rows[name].to_numpy()
        return self._numbers[name]

    def take(
        self, rows: np.ndarray | Sequence[int], names: Sequence[str] | None = None
    ) -> pa.RecordBatch:
        columns = self.rows.select(names) if names else self.rows
        if len(rows) == 1 and not self._has_large_strings:
            return columns.slice(rows[0], 1)  # Much quicker than taking.
        taken = columns.take(np.asarray(rows, np.int64))
        return _with_plain_strings(taken) if self._has_large_strings else taken

    def ranges(self, keys: np.ndarray | Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """For each key, its first row and the number of its rows."""
        held = self.numbers(KEY)
        keys = np.asarray(keys, held.dtype)  # Or NumPy would convert the whole column.
        starts = held.searchsorted(keys)
        return starts, held.searchsorted(keys, "right") - starts

    def place_of(self, name: str, text: str) -> int:
        """Where a text is, or would be, in the column by which the table is sorted."""
        return bisect_left(self.rows[name], text, key=lambda held: held.as_py())

    def row_of(self, name: str, text: str) -> int | None:
        row = self.place_of(name, text)
        return row if row < len(self) and self.rows[name][row].as_py() == text else None


def write_table(folder: Path, name: str, columns: Mapping[str, Column]) -> None:
    write_columns(folder, name, columns, columns.__getitem__)


def write_columns(
    folder: Path, name: str, names: Iterable[str], column_of: Callable[[str], Column]
) -> None:
    """Asks for one column at a time, and lets go of it before the next."""
    (folder / name).mkdir()
    fields = [
        _write_column(folder / name / f"{position}.arrow", one, column_of(one))
        for position, one in enumerate(names)
    ]
    pa.ipc.new_file(str(folder / name / _SCHEMA), pa.schema(fields)).close()


def mapped_file(path: Path) -> pa.RecordBatchFileReader:
    """The mapping outlives the file's descriptor, of which a process may have few."""
    with pa.memory_map(str(path)) as file:
        return pa.ipc.open_file(file.read_buffer())


def in_one_piece(column: pa.ChunkedArray) -> pa.Array:
    """Rows are taken quickly only from one piece."""
    is_large = column.type == pa.string() and column.nbytes > _MAX_STRING_BYTES
    return (column.cast(pa.large_string()) if is_large else column).combine_chunks()


def positions_in(ordered: pa.Array, texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Where each text is among sorted ones, or -1. One hash table of them all would be large."""
    if texts.type != ordered.type:
        ordered, texts = ordered.cast(pa.large_string()), texts.cast(pa.large_string())
    found = np.full(len(texts), -1, np.int32)
    for start in range(0, len(ordered), _HASHED_AT_ONCE):
        some = ordered[start : start + _HASHED_AT_ONCE]
        is_among = pc.and_(pc.greater_equal(texts, some[0]), pc.less_equal(texts, some[-1]))
        places = pc.add(pc.index_in(texts.filter(is_among), some), start)
        found[np.asarray(is_among.fill_null(False))] = places.fill_null(-1)
    return found


def numbered(texts: pa.Array) -> np.ndarray:
    """A 64-bit digest of each text. None may be null."""
    if len(texts) <= _TEXTS_AT_ONCE:
        return np.asarray(pd.util.hash_array(texts.to_numpy(False), categorize=False))
    starts = range(0, len(texts), _TEXTS_AT_ONCE)
    return np.concatenate([numbered(texts[at : at + _TEXTS_AT_ONCE]) for at in starts])


def _write_column(path: Path, name: str, column: Column) -> pa.Field:
    batch = pa.record_batch({name: column})
    with pa.ipc.new_file(str(path), batch.schema) as file:
        file.write_batch(batch)
    return batch.schema.field(0)


def _with_plain_strings(rows: pa.RecordBatch) -> pa.RecordBatch:
    plain = (
        one.with_type(pa.string()) if one.type == pa.large_string() else one for one in rows.schema
    )
    return rows.cast(pa.schema(plain))

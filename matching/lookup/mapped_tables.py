"""Arrow files that are mapped from disk, so that all workers share one copy and open it at once."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

# The column of numbers by which a table is sorted, if it is.
KEY = "key"
# Python's lock is held while so many texts are hashed, and a server goes on answering meanwhile.
_TEXTS_AT_ONCE = 20_000
_MOST_STRING_BYTES = 2**31 - 1


class MappedTable:
    def __init__(self, folder: Path, name: str) -> None:
        self.rows = pa.ipc.open_file(pa.memory_map(str(folder / f"{name}.arrow"))).get_batch(0)
        self._numbers: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return int(self.rows.num_rows)

    def numbers(self, name: str) -> np.ndarray:
        if name not in self._numbers:
            self._numbers[name] = self.rows[name].to_numpy()
        return self._numbers[name]

    def take(self, rows: np.ndarray | Sequence[int]) -> pa.RecordBatch:
        taken = self.rows.take(np.asarray(rows, np.int64))
        return taken.cast(self._plain_schema) if self._plain_schema else taken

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

    @cached_property
    def _plain_schema(self) -> pa.Schema | None:
        own = self.rows.schema
        plain = (
            one.with_type(pa.string()) if one.type == pa.large_string() else one for one in own
        )
        return pa.schema(plain) if pa.large_string() in own.types else None


def write_table(folder: Path, name: str, columns: Mapping[str, pa.Array | np.ndarray]) -> None:
    batch = pa.record_batch(dict(columns))
    with pa.ipc.new_file(str(folder / f"{name}.arrow"), batch.schema) as file:
        file.write_batch(batch)


def in_one_piece(column: pa.ChunkedArray) -> pa.Array:
    """Rows are taken quickly only from one piece."""
    is_large = column.type == pa.string() and column.nbytes > _MOST_STRING_BYTES
    return (column.cast(pa.large_string()) if is_large else column).combine_chunks()


def numbered(texts: pa.Array) -> np.ndarray:
    """A 64-bit digest of each text. None may be null."""
    slices = (texts[at : at + _TEXTS_AT_ONCE] for at in range(0, len(texts), _TEXTS_AT_ONCE))
    digests = [pd.util.hash_array(one.to_numpy(False), categorize=False) for one in slices]
    return np.concatenate([np.zeros(0, np.uint64), *digests])

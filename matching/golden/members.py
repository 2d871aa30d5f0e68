"""The records of many whole clusters in one table, and the orders in which rules see them."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import RECORD, RECORD_SEPARATOR
from matching.errors import MatchlakeError
from matching.fields.text import as_mask
from matching.fields.value_text import to_text
from matching.golden.recipe import (
    CLUSTER,
    AsText,
    Made,
    Missing,
    Order,
    Place,
    SortKey,
    Tidying,
    Usable,
)
from matching.golden.tidy import tidied
from matching.golden.usable_values import with_shared_values, without_placeholders

_NUMBER = r"^-?\d+(\.\d+)?$"
_DATE = r"^[1-9]\d{3}-\d\d-\d\d"


class Members:
    """`cluster` has each row's cluster as a number from 0, and `keys` each cluster's match key.

    Only a run `refuses_doubt`. What an earlier release published must stay readable.
    """

    def __init__(self, table: pa.Table, refuses_doubt: bool = False) -> None:
        self._refuses_doubt = refuses_doubt
        self._columns: dict[Place, pa.Array] = {
            name: table[name].combine_chunks() for name in table.column_names
        }
        encoded = self[CLUSTER].dictionary_encode()
        self.keys: pa.Array = encoded.dictionary
        self.cluster: np.ndarray = encoded.indices.to_numpy().astype(np.int64)
        self.has_company: np.ndarray = np.bincount(self.cluster)[self.cluster] > 1
        self._orders: dict[Order, np.ndarray] = {}

    def __getitem__(self, column: Place) -> pa.Array:
        if isinstance(column, Made) and column not in self._columns:
            self._columns[column] = self._made(column)
        return self._columns[column]

    def flags(self, column: Place) -> np.ndarray:
        return self[column].fill_null(False).to_numpy(zero_copy_only=False)

    @cached_property
    def _names(self) -> pa.Array:
        return pc.split_pattern(self[RECORD], RECORD_SEPARATOR, max_splits=1)

    @property
    def sources(self) -> pa.Array:
        return pc.list_element(self._names, 0)

    @property
    def record_ids(self) -> pa.Array:
        return pc.list_element(self._names, 1)

    def in_order(self, order: Order) -> np.ndarray:
        """All rows, cluster by cluster. The last resort is the lowest (source, record id)."""
        if order not in self._orders:
            rows = np.argsort(self.cluster, kind="stable")
            unsettled = self.has_company[rows]
            rows[unsettled] = self._sorted(rows[unsettled], order)
            self._orders[order] = rows
        return self._orders[order]

    def firsts(self, rows: np.ndarray) -> np.ndarray:
        """Of rows that come cluster by cluster, the first of each."""
        return rows[starts_of_runs(self.cluster[rows])]

    def one_each(self, values: pa.Array, rows: np.ndarray) -> pa.Array:
        """For each cluster, the value of its one row among `rows`; null if it has none."""
        chosen = np.full(len(self.keys), -1)
        chosen[self.cluster[rows]] = rows
        return values.take(pa.array(chosen, mask=chosen < 0))

    def list_each(self, values: pa.Array, rows: np.ndarray) -> pa.Array:
        """For each cluster, the values of its `rows`; null if it has none."""
        counts = np.bincount(self.cluster[rows], minlength=len(self.keys))
        offsets = pa.array(np.append(0, counts.cumsum()), pa.int32())
        return pa.ListArray.from_arrays(offsets, values.take(rows), mask=pa.array(counts == 0))

    def first_alike(self, values: pa.Array, rows: np.ndarray) -> np.ndarray:
        """For each of `rows`, the first position in `rows` with its cluster and its value."""
        found = np.arange(len(rows))
        compared = np.flatnonzero(self.has_company[rows])
        encoded = values.take(rows[compared]).dictionary_encode(null_encoding="encode")
        both = self.cluster[rows[compared]] * len(encoded.dictionary) + encoded.indices.to_numpy()
        _, first, kind = np.unique(both, return_index=True, return_inverse=True)
        found[compared] = compared[first[kind]]
        return found

    def _made(self, column: Made) -> pa.Array:
        if isinstance(column, Missing):
            return self[column.column].is_null()
        if isinstance(column, Usable):
            spec = with_shared_values(column.spec, *(self[name] for name in column.sharing))
            regions = self[column.regions] if column.regions else None
            return without_placeholders(spec, self[column.column], regions, column.is_joined)
        if isinstance(column, Tidying):
            return tidied(column.spec, self[column.text], self[column.standard])
        texts = to_text(self[column.column])
        return pc.coalesce(self[column.standard], texts) if column.standard else texts

    def _sorted(self, rows: np.ndarray, order: Order) -> np.ndarray:
        keys = [(pa.array(self.cluster[rows]), "ascending")]
        for key in (*order, SortKey(RECORD)):
            values = self[key.column].take(rows)
            direction = "descending" if key.descending else "ascending"
            if key.by_frequency:
                alike = self.first_alike(self[AsText(key.column)], rows)
                is_blank = values.is_null().to_numpy(zero_copy_only=False)
                values = pa.array(np.bincount(alike)[alike], mask=is_blank)
            if key.standard:
                # Standard dates and times sort as text, but before other text; numbers do not.
                numbers = pc.if_else(pc.match_substring_regex(values, _NUMBER), values, None)
                if key.is_time and self._refuses_doubt:
                    _refuse_numbers_beside_dates(self.cluster[rows], values, numbers)
                keys.append((numbers.cast(pa.float64()), direction))
                keys.append((pc.match_substring_regex(values, _DATE), "descending"))
            keys.append((values, direction))
        table = pa.table({str(place): values for place, (values, _) in enumerate(keys)})
        directions = [(str(place), direction) for place, (_, direction) in enumerate(keys)]
        return rows[pc.sort_indices(table, directions).to_numpy()]


def _refuse_numbers_beside_dates(clusters: np.ndarray, times: pa.Array, numbers: pa.Array) -> None:
    is_number = as_mask(numbers.is_valid())
    if np.isin(clusters[is_number], clusters[as_mask(times.is_valid()) & ~is_number]).any():
        raise MatchlakeError(
            "`updated_at` holds plain numbers beside dates, so a cluster's latest record is "
            "unknown. A number may be a version, a Unix time or a spreadsheet's day. Write them "
            "all as dates, or all as numbers of one kind."
        )


def starts_of_runs(values: np.ndarray) -> np.ndarray:
    """Marks each value that differs from the one before. Values are not negative."""
    return np.diff(values, prepend=-1) != 0


def places_in_runs(values: np.ndarray) -> np.ndarray:
    """Counts from 0 within each run of equal values."""
    positions = np.arange(len(values))
    return positions - np.maximum.accumulate(np.where(starts_of_runs(values), positions, 0))

"""The bounded part of a table that the learner sees."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import VALUE_SEPARATOR, split_record_key

# So many identical records stand for all their copies.
MAX_COPIES = 8


@dataclass(frozen=True)
class Sample:
    """A whole table, or a uniform sample followed by groups of records that share a rare value.

    A uniform sample of a large table holds almost no duplicates. So values of the sampling columns
    are drawn too, each with probability `rate`, and every record that holds one is added.
    """

    table: pd.DataFrame  # text; the first `uniform` rows are a uniform sample, in random order
    keys: np.ndarray
    sources: np.ndarray
    uniform: int
    records: int  # in the whole table
    copies: int = 0  # further records of the table, set aside as copies of these
    rate: float = 1.0
    # Rows by columns: a hash of the value, or 0 where it could not have been drawn.
    hashes: np.ndarray | None = None
    drawn: np.ndarray | None = None
    # For each row, a number for its known entity, or -1.
    entities: np.ndarray | None = None
    # The columns of lists, whose values are joined by VALUE_SEPARATOR.
    lists: frozenset[str] = frozenset()
    # Pairs of rows that a person has judged: left, right, and 1 for a match or -1 for none.
    decided: np.ndarray = field(default_factory=lambda: np.zeros((0, 3), np.int64))

    @classmethod
    def of(cls, table: pd.DataFrame, keys: pd.Series) -> "Sample":
        """A whole table, with its record keys."""
        sources = np.array([split_record_key(key)[0] for key in keys], object)
        return cls(table, keys.to_numpy(), sources, len(table), len(table))

    @property
    def scale(self) -> float:
        return self.records / self.uniform

    @property
    def pairs(self) -> float:
        return self.records * (self.records - 1) / 2

    @property
    def is_whole(self) -> bool:
        return self.hashes is None and self.uniform == self.records

    @property
    def has_labels(self) -> bool:
        return self.entities is not None or len(self.decided) > 0

    def array(self, name: str) -> pa.Array:
        """A column as a run reads it: text, or lists of text."""
        texts = pa.array(self.table[name], pa.string(), from_pandas=True)
        return pc.split_pattern(texts, VALUE_SEPARATOR) if name in self.lists else texts

    def without_crowds(self) -> "Sample":
        """Keeps only a few copies of identical records, which would else distort every frequency.

        Labels go by row, so they are dropped too.
        """
        if self.table.empty:
            return self
        rows = pd.util.hash_pandas_object(self.table, index=False)
        keep = rows.groupby(rows).cumcount().to_numpy() < MAX_COPIES
        uniform = int(keep[: self.uniform].sum())
        by_row = ("keys", "sources", "hashes", "drawn")
        arrays = {name: getattr(self, name) for name in by_row}
        return replace(
            self,
            entities=None,
            decided=self.decided[:0],
            table=self.table[keep].reset_index(drop=True),
            uniform=uniform,
            records=round(uniform * self.scale),
            copies=self.records - round(uniform * self.scale),
            **{name: values[keep] for name, values in arrays.items() if values is not None},
        )

    def pair_weights(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The inverse of each pair's probability of being sampled; 0 if it is here by accident."""
        if self.hashes is None or self.drawn is None:
            return np.ones(len(left))
        chances, brought = np.zeros(len(left)), np.zeros(len(left), bool)
        for hashes, drawn in zip(self.hashes.T, self.drawn.T, strict=True):
            same = (hashes[left] == hashes[right]) & (hashes[left] != 0)
            chances += same
            brought |= same & drawn[left]
        by_value = brought / (1 - (1 - self.rate) ** np.maximum(chances, 1))
        return np.where(chances > 0, by_value, (right < self.uniform) * self.scale**2)

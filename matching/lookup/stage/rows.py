"""A few rows of a frame at a time: by a Spark job, or far sooner from a copy on local disk."""

import mmap
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from matching.engine.collecting import arrow_batches, collect, table_of
from matching.lookup.mapped_tables import numbered


@dataclass(frozen=True)
class AnyOf:
    """The rows in which one of these columns has one of its values."""

    values: Mapping[str, Sequence[str | bool]]

    def in_spark(self) -> Column:
        return reduce(or_, (F.col(name).isin(list(own)) for name, own in self.values.items()))

    def in_batch(self, batch: pa.RecordBatch) -> pa.Array:
        found = (
            pc.is_in(batch[name], pa.array(own, batch[name].type))
            for name, own in self.values.items()
        )
        return pc.indices_nonzero(reduce(pc.or_, found))


@dataclass(frozen=True)
class Containing:
    """The rows in which a column holds every one of these terms, each in any of its spellings."""

    column: str
    terms: Sequence[Sequence[str]]

    def in_spark(self) -> Column:
        text = F.col(self.column)
        return reduce(and_, (reduce(or_, map(text.contains, term)) for term in self.terms))

    def in_batch(self, batch: pa.RecordBatch) -> pa.Array:
        longest, *others = sorted(self.terms, key=lambda term: -min(map(len, term)))
        rows = _holding(batch[self.column], longest)
        for term in others:
            rows = rows.take(_holding(batch[self.column].take(rows), term))
        return rows


class RowFinder:
    """Both ways give the same rows, in the given order.

    The copy keeps a digest of each text in the columns `by`, as numbers are far quicker to scan.
    """

    def __init__(self, frame: DataFrame, *order: Column | str, by: Sequence[str] = ()) -> None:
        self._frame, self._order, self._by = frame, order, by
        self._digests: dict[str, np.ndarray] = {}
        self._schema = to_arrow_schema(frame.schema)
        self._copy: list[pa.RecordBatch] | None = None

    @property
    def is_copied(self) -> bool:
        return self._copy is not None

    def count(self) -> int:
        return self._frame.count() if self._copy is None else sum(map(len, self._copy))

    def rows(self, wanted: AnyOf | Containing | None, most: int, skip: int = 0) -> pa.Table:
        if self._copy is None:
            frame = self._frame.where(wanted.in_spark()) if wanted else self._frame
            return collect(self._ordered(frame).offset(skip).limit(most))
        found = []
        for batch in self._narrowed(self._copy, wanted):
            hits = wanted.in_batch(batch) if wanted else pa.array(range(len(batch)), pa.int64())
            found.append(batch.take(hits[skip : skip + most]))
            skip, most = max(skip - len(hits), 0), most - len(found[-1])
            if not most:
                break
        return table_of(found, self._schema)

    def copy_to_disk(self) -> None:
        """Streams the rows to a file that is then mapped, not read: a look-up touches few pages.

        The file has no name, so no record value outlives the process, however that ends.
        """
        with tempfile.TemporaryFile() as file:
            with pa.ipc.new_stream(file, self._schema) as writer:
                for batch in arrow_batches(self._ordered(self._frame)):
                    writer.write_table(table_of([batch], self._schema))
            file.flush()
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        copy = list(pa.ipc.open_stream(pa.py_buffer(mapped)))
        for name in self._by if copy else ():
            self._digests[name] = np.concatenate([_digests(batch[name]) for batch in copy])
        self._copy = copy

    def _narrowed(
        self, copy: list[pa.RecordBatch], wanted: AnyOf | Containing | None
    ) -> Iterator[pa.RecordBatch]:
        """All the wanted rows, and any others that their digests do not rule out."""
        if not (isinstance(wanted, AnyOf) and wanted.values.keys() <= self._digests.keys()):
            yield from copy
            return
        agreeing = (
            np.isin(self._digests[name], _digests(pa.array(own, pa.string())))
            for name, own in wanted.values.items()
        )
        rows, starts = np.flatnonzero(reduce(or_, agreeing)), np.cumsum([0, *map(len, copy)])
        for batch, start, own in zip(
            copy, starts, np.split(rows, rows.searchsorted(starts[1:])), strict=False
        ):
            if len(own):
                yield batch.take(own - start)

    def _ordered(self, frame: DataFrame) -> DataFrame:
        return frame.orderBy(*self._order) if self._order else frame


def _digests(texts: pa.Array) -> np.ndarray:
    return numbered(texts.fill_null("")).astype(np.uint32)


def _holding(texts: pa.Array, spellings: Sequence[str]) -> pa.Array:
    # Arrow finds a literal several times sooner by its regular expressions than by plain search.
    literals = ("".join(f"\\x{{{ord(letter):x}}}" for letter in one) for one in spellings)
    return pc.indices_nonzero(pc.match_substring_regex(texts, "|".join(literals)))

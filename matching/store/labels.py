"""The `labels` and `samples` tables: numbered entries about pairs of records, only ever added."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import split_record_key
from matching.engine.delta.tables import DeltaTables
from matching.engine.sql import record_of
from matching.store.tables import ENDS, keyed_pairs


@dataclass(frozen=True)
class PairTable:
    """Each row has its entry's `number`, a pair, and then `columns`, which are given as in SQL.

    Those that are `private` may tell of the pair's records, and are erased with them.
    """

    name: str
    number: str
    columns: str
    private: tuple[str, ...] = ()

    def read(self, tables: DeltaTables) -> DataFrame:
        if tables.exists(self.name):
            return tables.read(self.name)
        return tables.spark.createDataFrame([], self._schema)

    def pairs(self, tables: DeltaTables) -> DataFrame:
        """With record keys as left and right, and without the pairs of erased records."""
        return keyed_pairs(self.read(tables).where(F.col("left_id").isNotNull()))

    def append(self, tables: DeltaTables, rows: Sequence[Sequence[Any]]) -> int:
        """Stores rows of left, right and `columns` as one entry, and returns its number."""
        split = [(*split_record_key(row[0]), *split_record_key(row[1]), *row[2:]) for row in rows]
        while True:
            number = (self.read(tables).agg(F.max(self.number)).collect()[0][0] or 0) + 1
            frame = tables.spark.createDataFrame([(number, *row) for row in split], self._schema)
            if tables.append_once(self.name, frame.coalesce(1), number):
                return number

    def named_records(self, tables: DeltaTables) -> DataFrame:
        return self.pairs(tables).select(F.explode(F.array("left", "right")).alias("record"))

    def forget(self, tables: DeltaTables, records: Sequence[str]) -> None:
        """Blanks the pairs that name these records. The rows stay, so their numbers stay taken."""
        if not tables.exists(self.name):
            return
        left, right = (
            record_of(F.col(f"{end}_source"), F.col(f"{end}_id")).isin(list(records))
            for end in ("left", "right")
        )
        if not self.read(tables).where(left | right).isEmpty():
            blanked = {
                name: F.when(~(left | right), F.col(name)) for name in (*ENDS, *self.private)
            }
            tables.rewrite(self.name, lambda: self.read(tables).withColumns(blanked))

    @property
    def _schema(self) -> str:
        return f"{self.number} long, {', '.join(f'{end} string' for end in ENDS)}, {self.columns}"


LABELS = PairTable("labels", "entry_id", "label string, labelled_by string, labelled_at timestamp")
SAMPLES = PairTable(
    "samples",
    "sample_id",
    "purpose string, run_id long, position long, stratum long, weight double",
)

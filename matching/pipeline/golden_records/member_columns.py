"""The columns that travel to the survivorship kernel."""

from collections.abc import Hashable

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import MATCH_KEY, PREFIX, RECORD
from matching.golden.recipe import CLUSTER


class MemberColumns:
    """Each column is shipped once, however many rules read it."""

    def __init__(self, records: DataFrame) -> None:
        self.records = records
        self._names: dict[Hashable, str] = {}
        self._columns: list[Column] = []

    def add(self, meaning: Hashable, value: Column) -> str:
        """The name under which the kernel finds it. Columns of equal `meaning` are one."""
        if meaning not in self._names:
            self._names[meaning] = f"{PREFIX}member_{len(self._names)}"
            self._columns.append(value.alias(self._names[meaning]))
        return self._names[meaning]

    def add_own(self, name: str) -> str:
        """One of the columns that Matchlake keeps beside the user's."""
        return self.add(name, F.col(name))

    def frame(self) -> DataFrame:
        return self.records.select(F.col(MATCH_KEY).alias(CLUSTER), RECORD, *self._columns)

"""The embedded engine's answers, where Sail differs from Spark."""

import os
from collections.abc import Callable

from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from matching.engine import memory
from matching.engine.base import Engine
from matching.engine.embedded import PARALLELISM
from matching.engine.embedded_files import hold_in_files
from matching.errors import NeedsSparkError


class EmbeddedEngine(Engine):
    name = "embedded"
    has_readers = False
    can_run_graphframes = False
    copies_columns = True
    # Sail drops a sort that comes before a Python function, and may deal a partition out again.
    keeps_layout = False
    types_missing_columns = False
    # Its optimizer can lose the columns' names when it flattens them: "No field named #2".
    can_nest_unions = False
    # Given fewer partitions than cores, Sail deals their batches out again, whatever the key.
    min_partitions = PARALLELISM
    # Its tasks share one memory, so rounds among them would save little of it.
    links_of_a_task = 12_000_000
    is_local = True
    is_on_databricks = False

    def checkpoint(self, frame: DataFrame) -> DataFrame:
        return hold_in_files(frame)

    def scores_in_one_task(self, records: DataFrame, pairs: int, dearest_comparator: int) -> bool:
        return True

    def local_uri(self, path: str, location: str) -> str:
        return os.path.abspath(path)

    def require_support(self, feature: str) -> None:
        raise NeedsSparkError(feature)

    def require_memory(self, value_bytes: Callable[[], int]) -> None:
        memory.require_memory(value_bytes())

    def check_sql(self, expression: str, columns: StructType) -> str | None:
        from matching.engine import tested_sql  # Its parser is slow to load.

        try:
            tested_sql.require_tested_sql(expression, columns)
        except tested_sql.NoSuchColumnError as error:
            return str(error)
        return None

"""The `stops` table: one row that says why the checks last stopped a run.

It holds figures, field names and a few record ids, and never a record's value.
"""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timezone

from pyspark.sql import functions as F

from matching.engine.delta.tables import DeltaTables
from matching.store.summary import Example

STOPS = "stops"
_SCHEMA = "stopped_at double, after_run long, alarms string, examples string"


@dataclass(frozen=True)
class Stop:
    """`after_run` is the run that was the store's latest then."""

    time: datetime
    after_run: int
    alarms: list[str]
    examples: list[Example]


def note_stop(
    tables: DeltaTables, after_run: int, alarms: Sequence[str], examples: Sequence[Example]
) -> None:
    """Replaces the last note. The examples' `values` are left out."""
    named = [(one.change, one.subject, one.detail) for one in examples]
    row = (time.time(), after_run, json.dumps(list(alarms)), json.dumps(named))
    tables.append(STOPS, tables.spark.createDataFrame([row], _SCHEMA).coalesce(1), "overwrite")
    tables.write_receipt(STOPS)


def last_stop(tables: DeltaTables) -> Stop | None:
    for seconds, run, alarms, named in tables.read(STOPS).collect() if tables.exists(STOPS) else ():
        examples = [Example(*one) for one in json.loads(named)]
        return Stop(
            datetime.fromtimestamp(seconds, timezone.utc), run, json.loads(alarms), examples
        )
    return None


def forget_examples(tables: DeltaTables) -> None:
    """For an erasure. All of them go, since an example may name a record in any of its words."""
    if tables.exists(STOPS):
        tables.append(STOPS, tables.read(STOPS).withColumn("examples", F.lit("[]")), "overwrite")

"""The `decisions` table: an append-only history of what stewards said."""

from collections.abc import Sequence
from datetime import datetime, timezone

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.clusters.decisions import ERASED, Decision
from matching.columns import split_record_key
from matching.engines.sql import record_of
from matching.store.delta import DeltaTables
from matching.store.runs import DECISIONS
from matching.store.tables import ENDS, keyed_pairs

_SCHEMA = (
    "decision_id long, action string, left_source string, left_id string, right_source string, "
    "right_id string, undoes long, decided_by string, decided_at timestamp, reason string"
)


def decisions_table(tables: DeltaTables) -> DataFrame:
    return (
        tables.read(DECISIONS)
        if tables.exists(DECISIONS)
        else tables.spark.createDataFrame([], _SCHEMA)
    )


def read_decisions(tables: DeltaTables) -> list[Decision]:
    """People make these, so they are few enough for the driver."""
    if not tables.exists(DECISIONS):
        return []
    rows = (
        keyed_pairs(tables.read(DECISIONS))
        .select("decision_id", "action", "left", "right", "undoes")
        .collect()
    )
    return sorted(
        (Decision(*row) for row in rows),
        key=lambda one: (one.number, one.left or "", one.right or ""),
    )


def append_decisions(
    tables: DeltaTables, decisions: Sequence[Decision], authors: dict[int, tuple[str, str | None]]
) -> bool:
    """False if someone else decided in the meantime. `authors` has who and why, by decision."""
    now, rows = datetime.now(timezone.utc), []
    for one in decisions:
        ends = [
            part
            for end in (one.left, one.right)
            for part in (split_record_key(end) if end else (None, None))
        ]
        by, why = authors[one.number]
        rows.append((one.number, one.action, *ends, one.undoes, by, now, why))
    frame = tables.spark.createDataFrame(rows, _SCHEMA).coalesce(1)
    return tables.append_once(DECISIONS, frame, decisions[0].number)


def named_records(tables: DeltaTables) -> DataFrame:
    return keyed_pairs(decisions_table(tables)).select(F.explode(F.array("left", "right")))


def forget(tables: DeltaTables, records: Sequence[str]) -> None:
    """Blanks the decisions that name these records. Their numbers stay taken."""
    numbers = {one.number for one in read_decisions(tables) if {one.left, one.right} & set(records)}
    if not numbers:
        return
    frame = tables.read(DECISIONS)
    left, right = (
        record_of(F.col(f"{end}_source"), F.col(f"{end}_id")) for end in ("left", "right")
    )
    named = F.coalesce(left.isin(list(records)) | right.isin(list(records)), F.lit(False))
    related = F.col("decision_id").isin(list(numbers)) | F.col("undoes").isin(list(numbers))
    blanked = {name: F.when(~named, F.col(name)) for name in ENDS}
    blanked |= {
        "action": F.when(named, ERASED).otherwise(F.col("action")),
        "reason": F.when(~F.coalesce(related, F.lit(False)), F.col("reason")),
    }
    tables.append(DECISIONS, frame.withColumns(blanked), "overwrite")


def pairs_frame(tables: DeltaTables, pairs: Sequence[tuple[str, str, str]]) -> DataFrame | None:
    """Out: left, right, action; None if there are no pairs."""
    if not pairs:
        return None
    return tables.spark.createDataFrame(pd.DataFrame(pairs, columns=["left", "right", "action"]))

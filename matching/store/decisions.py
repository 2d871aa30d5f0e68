"""The `decisions` table: an append-only history of what stewards said."""

import getpass
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timezone

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.clusters.decisions import (
    ERASED,
    Decision,
    decided_pairs,
    next_number,
    standing_overrides,
)
from matching.columns import split_record_key
from matching.engine.delta.tables import DeltaTables
from matching.engine.sql import null, record_of
from matching.golden.overrides import Override
from matching.store.runs import DECISIONS, Run
from matching.store.tables import ENDS, keyed_pairs

_OF_OVERRIDES = ("column", "value", "source_values")
_LATER_COLUMNS = (*_OF_OVERRIDES, "approved_by")
_SCHEMA = (
    "decision_id long, action string, left_source string, left_id string, right_source string, "
    "right_id string, undoes long, decided_by string, decided_at timestamp, reason string, "
    "column string, value string, source_values string, approved_by string"
)

# Who decided, and why.
Signature = tuple[str | None, str | None]


def decisions_table(tables: DeltaTables) -> DataFrame:
    return _stored(tables).drop("source_values")


def read_decisions(tables: DeltaTables) -> list[Decision]:
    """People make these, so they are few enough for the driver."""
    if not tables.exists(DECISIONS):
        return []
    facts = ("decision_id", "action", "left", "right", "undoes", *_OF_OVERRIDES)
    signature = ("decided_by", "reason", "approved_by", F.col("decided_at").cast("double"))
    history = [
        replace(Decision(*row), time=datetime.fromtimestamp(seconds, timezone.utc))
        for *row, seconds in keyed_pairs(_stored(tables)).select(*facts, *signature).collect()
    ]
    return sorted(history, key=lambda one: (one.number, *one.pair, one.column or ""))


def overrides_in(history: Sequence[Decision]) -> list[Override]:
    return [
        Override(
            one.number,
            one.left or "",
            one.column or "",
            one.value,
            tuple(json.loads(one.source_values or "{}")),
        )
        for one in standing_overrides(history)
    ]


def append_next(
    tables: DeltaTables,
    signatures: Sequence[Signature],
    make: Callable[[list[Decision], int], list[Decision]],
) -> list[int]:
    """Stores a decision for each signature, all or none, and returns their numbers.

    `make` gets the history and the first free number; and again if someone else takes that.
    """
    while signatures:
        history = read_decisions(tables)
        first, now = next_number(history), datetime.now(timezone.utc)
        signed = []
        for one in make(history, first):
            by, why = signatures[one.number - first]
            signed.append(replace(one, by=by or getpass.getuser(), why=why, time=now))
        if append_decisions(tables, signed):
            return list(range(first, first + len(signatures)))
    return []


def append_decisions(tables: DeltaTables, decisions: Sequence[Decision]) -> bool:
    """False if someone else decided in the meantime."""
    rows = []
    for one in decisions:
        ends = [
            part
            for end in (one.left, one.right)
            for part in (split_record_key(end) if end else (None, None))
        ]
        signature = (one.by, one.time, one.why)
        later = (one.column, one.value, one.source_values, one.approved_by)
        rows.append((one.number, one.action, *ends, one.undoes, *signature, *later))
    frame = tables.spark.createDataFrame(rows, _SCHEMA).coalesce(1)
    return tables.append_once(DECISIONS, frame, decisions[0].number)


def named_records(tables: DeltaTables) -> DataFrame:
    history = read_decisions(tables)
    named = {key for one in history for key in (one.left, one.right, *_quoted(one)) if key}
    return tables.spark.createDataFrame([(key,) for key in named], "record string")


def forget(tables: DeltaTables, records: Sequence[str]) -> None:
    """Blanks the decisions that name these records. Their numbers stay taken.

    An override of another record stands, but loses its note of the values that it replaced.
    """
    history, erased = read_decisions(tables), set(records)
    numbers = {one.number for one in history if {one.left, one.right} & erased}
    quoting = {one.number for one in history if _quoted(one) & erased}
    if not (numbers or quoting):
        return
    left, right = (
        record_of(F.col(f"{end}_source"), F.col(f"{end}_id")) for end in ("left", "right")
    )
    named = F.coalesce(left.isin(list(records)) | right.isin(list(records)), F.lit(False))
    related = _is_among("decision_id", numbers) | _is_among("undoes", numbers)
    blanked = {name: F.when(~named, F.col(name)) for name in (*ENDS, "column", "value")}
    blanked |= {
        "action": F.when(named, ERASED).otherwise(F.col("action")),
        "reason": F.when(~related, F.col("reason")),
        "source_values": F.when(
            ~_is_among("decision_id", numbers | quoting), F.col("source_values")
        ),
    }
    tables.rewrite(DECISIONS, lambda: _stored(tables).withColumns(blanked))


def pairs_frame(tables: DeltaTables, pairs: Sequence[tuple[str, str, str]]) -> DataFrame | None:
    """Out: left, right, action; None if there are no pairs."""
    if not pairs:
        return None
    return tables.spark.createDataFrame(pd.DataFrame(pairs, columns=["left", "right", "action"]))


def pairs_decided_by(tables: DeltaTables, run: Run) -> DataFrame | None:
    """As `pairs_frame`, of the decisions that a run obeyed."""
    seen = [one for one in read_decisions(tables) if one.number <= run.state.decisions_seen]
    return pairs_frame(tables, decided_pairs(seen))


def _stored(tables: DeltaTables) -> DataFrame:
    """The table of the first release lacks the last columns until its next decision."""
    if not tables.exists(DECISIONS):
        return tables.spark.createDataFrame([], _SCHEMA)
    frame = tables.read(DECISIONS)
    lacking = (null().alias(name) for name in _LATER_COLUMNS if name not in frame.columns)
    return frame.select("*", *lacking)


def _quoted(decision: Decision) -> set[str]:
    """The records whose values an override has noted."""
    return set(json.loads(decision.source_values or "{}").values())


def _is_among(column: str, numbers: set[int]) -> Column:
    return (
        F.coalesce(F.col(column).isin(sorted(numbers)), F.lit(False)) if numbers else F.lit(False)
    )

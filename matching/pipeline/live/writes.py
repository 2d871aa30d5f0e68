"""The live writes as a run finds them, and which of them stand against its input.

Nothing in an input says when it was taken. So a write stands unless the input is surely later.
"""

import os
import time
from collections.abc import Collection, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from matching.columns import DIGEST, RECORD, split_record_key
from matching.engine.frames import NOTHING, Hold, Selection, together
from matching.policy.loading import Policy
from matching.policy.mapping import id_column, name_key
from matching.sources.arrow_types import arrow_type
from matching.sources.intake import DELETED, Input
from matching.sources.mapping import as_they_came
from matching.sources.memory import array_of, frame_of_table
from matching.store.erased_digests import ErasedDigests
from matching.store.write_log import Promise, Write, WriteLog
from matching.store.written_values import DOES_NOT_FIT, typed
from matching.wording import counted

_DAY = 24 * 3600
# Writes that a run has taken in stay in the log for as long as `vacuum` keeps runs by default.
_SECONDS_KEPT = 30 * _DAY


@dataclass
class LiveWrites:
    """The log up to its number `last`. What is written later waits for the next run.

    `later` has the records that were written after tonight's input may have been taken. `weigh`
    finds which of those a whole export has `confirmed`, and how many an input `contradicted`.
    """

    store: Path
    last: int
    read_at: float
    waiting: list[Write]
    promises: list[Promise]
    later: set[str]
    exported: Collection[str] = ()
    confirmed: list[str] = field(default_factory=list)
    contradicted: int = 0

    @property
    def have_news(self) -> bool:
        return bool(self.waiting or self.promises)

    def rows(self, policy: Policy, stored: DataFrame) -> DataFrame:
        """Out: the waiting writes as `intake.named_records` gives an input's."""
        own = as_they_came(stored)
        fields = {name_key(one.name): one for one in (*stored.schema, *own.schema)}
        records = [_values(policy, one, fields) for one in self.waiting]
        ids = {name_key(id_column(policy.settings, one)) for one in ("", *policy.settings.sources)}
        columns = {
            fields[key].name: _column(
                [one.get(key) for one in records], arrow_type(fields[key].dataType), key in ids
            )
            for key in sorted({key for one in records for key in one})
        }
        columns[RECORD] = pa.array([one.record for one in self.waiting])
        columns[DELETED] = pa.array([one.columns is None for one in self.waiting])
        return frame_of_table(stored.sparkSession, pa.table(columns))

    def weigh(
        self,
        incoming: DataFrame,
        written: DataFrame | None,
        kept: DataFrame,
        whole: Collection[str],
        hold: Hold,
    ) -> tuple[Selection, Selection]:
        """The records that the input must leave alone, and the waiting writes that it overrules.

        In: the record key and its digest, which is null for a deletion. `whole` has the sources of
        which the input is a whole export.
        """
        self.exported, spark = whole, kept.sparkSession
        waiting = {one.record for one in self.waiting}
        if not (every := selection(spark, self.later | waiting, hold)):
            return NOTHING, NOTHING
        said, had, made = together(
            *(
                lambda one=one: {} if one is None else dict(every.keep(one).collect())
                for one in (incoming, kept, written)
            )
        )
        in_export = {one for one in self.later | waiting if split_record_key(one)[0] in whole}
        covered = in_export | set(said)
        spared, now = covered & self.later, had | made
        agreed = {one for one in spared if said.get(one) == now.get(one)}
        self.confirmed, self.contradicted = list(agreed & in_export), len(spared - agreed)
        return selection(spark, spared, hold), selection(spark, covered - spared, hold)

    def warnings(self) -> list[str]:
        stand = counted(self.contradicted, "live write stands", "live writes stand")
        return [
            f"{stand} against the input, which may be older. If it is newer, say when it was "
            "taken with --exported-at."
        ] * bool(self.contradicted)

    def note_run(self) -> None:
        """Once it is published. If this is lost, writes only stand for longer."""
        with closing(WriteLog(self.store)) as log, log.writing() as journal:
            journal.note_exports(self.exported, self.read_at)
            journal.confirm(self.confirmed, self.last)
            journal.let_go(self.last, self.read_at - _SECONDS_KEPT)


def read_writes(
    store: Path | None,
    seen: int,
    inputs: Sequence[Input],
    are_changes: bool,
    exported_at: datetime | None,
) -> LiveWrites | None:
    """Those after the number `seen` are waiting."""
    if not (store and WriteLog.exists(store)):
        return None
    now = time.time()
    with closing(WriteLog(store)) as log, log.reading() as journal:
        last, waiting, promises = journal.last, journal.writes_after(seen), journal.promises(seen)
        times, exports = journal.unconfirmed() if inputs else {}, journal.exports()

    @cache
    def taken_at(source: str) -> float:
        if exported_at:
            return exported_at.timestamp()
        files = [_modified(one.label, now) for one in inputs if one.name in (None, source)]
        assumed = now if are_changes else min(exports.get(source, 0), now - _DAY)
        return min(assumed, *files) if files else now

    later = {one for one, moment in times.items() if moment > taken_at(split_record_key(one)[0])}
    # A log from a backup may hold what has been erased since.
    erased = ErasedDigests(store).among({one.record for one in waiting})
    waiting = [one for one in waiting if one.record not in erased]
    return LiveWrites(store, max(last, seen), now, waiting, promises, later)


def selection(spark: SparkSession, records: Collection[str], hold: Hold) -> Selection:
    if not records:
        return NOTHING
    keys = frame_of_table(spark, pa.table({RECORD: sorted(records)}))
    return Selection.counted(hold(keys), len(records))


def digests(rows: DataFrame, name: str) -> DataFrame:
    """Of named records, as `weigh` takes them."""
    return rows.select(RECORD, F.when(~F.col(DELETED), F.col(name)).alias(DIGEST))


def _modified(location: str, otherwise: float) -> float:
    """A file holds nothing later than its last change. An input's label is its location."""
    with suppress(OSError, ValueError):
        files = Path(location).rglob("*") if os.path.isdir(location) else [Path(location)]
        return max(file.stat().st_mtime for file in files)
    return otherwise


def _values(policy: Policy, write: Write, stored: Collection[str]) -> dict[str, Any]:
    """A put's values by name key, with its id and source where an input would have them."""
    if write.columns is None:
        return {}
    source, record_id = split_record_key(write.record)
    names = {id_column(policy.settings, source): record_id, policy.settings.record.source: source}
    given = {name_key(name): value for name, value in (write.columns | names).items() if name}
    return {key: value for key, value in given.items() if key in stored}


def _column(values: list[Any], kind: pa.DataType, is_id: bool) -> pa.Array:
    """What does not fit the stored type, such as the id "007" among numbers, widens it."""
    with suppress(*DOES_NOT_FIT):
        array = typed(values, kind)
        if not is_id or array.cast(pa.string()).to_pylist() == values:
            return array
    return array_of(values)

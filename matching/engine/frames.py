"""Ways of working with frames that the stages share."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import RECORD
from matching.engine.base import engine_of
from matching.engine.threads import as_callers_job

# Computes a frame once and returns it without its lineage.
Hold = Callable[[DataFrame], DataFrame]

# A broadcast passes through the driver, so its size is bounded here.
MAX_BROADCAST_ROWS = 1_500_000

_JOBS_AT_ONCE = 6


def joinable(frame: DataFrame, rows: int) -> DataFrame:
    """The smaller side of a join. Held frames have no statistics from which Spark could choose."""
    return F.broadcast(frame) if rows <= MAX_BROADCAST_ROWS else frame


@dataclass(frozen=True)
class Selection:
    """A set of keys, by which to filter frames. With no frame it is everything, or nothing."""

    keys: DataFrame | None = None
    count: int = 0
    is_everything: bool = False

    @classmethod
    def of(cls, keys: DataFrame, hold: Hold) -> "Selection":
        """From a frame of one column."""
        held = hold(keys.toDF("_selected"))
        count = held.count()
        return cls(held if count else None, count)

    @classmethod
    def counted(cls, keys: DataFrame, count: int) -> "Selection":
        """From a frame of one column that is cheap to read again."""
        return cls(keys.toDF("_selected") if count else None, count)

    def __bool__(self) -> bool:
        return self.is_everything or self.count > 0

    def __or__(self, other: "Selection") -> "Selection":
        if self.keys is None or other.keys is None:
            return self if self.is_everything or not other else other
        return Selection(self.keys.union(other.keys), self.count + other.count)

    def __sub__(self, other: "Selection") -> "Selection":
        """Of two that are not everything. The count stays, as an upper bound."""
        if self.keys is None:
            return self
        return Selection.counted(other.drop(self.keys.toDF(RECORD)), self.count)

    def keep(self, frame: DataFrame, key: str | Column = RECORD) -> DataFrame:
        if self.keys is None:
            return frame if self.is_everything else frame.limit(0)
        return self._join(frame, key, "left_semi")

    def drop(self, frame: DataFrame, key: str | Column = RECORD) -> DataFrame:
        if self.keys is None:
            return frame.limit(0) if self.is_everything else frame
        return self._join(frame, key, "left_anti")

    def mark(self, frame: DataFrame, name: str, key: str = RECORD) -> DataFrame:
        if self.keys is None:
            return frame.withColumn(name, F.lit(self.is_everything))
        marked = Selection(self.keys.distinct(), self.count)._join(frame, key, "left")
        return marked.withColumn(name, F.col("_selected").isNotNull()).drop("_selected")

    def _join(self, frame: DataFrame, key: str | Column, how: str) -> DataFrame:
        assert self.keys is not None
        value = F.col(key) if isinstance(key, str) else key
        return frame.join(joinable(self.keys, self.count), value == F.col("_selected"), how)


EVERYTHING = Selection(is_everything=True)
NOTHING = Selection()


def union(frames: Iterable[DataFrame]) -> DataFrame:
    """By name; a column that a frame lacks is null there."""
    whole, *others = frames
    engine = engine_of(whole.sparkSession)
    if not others or (engine.types_missing_columns and engine.can_nest_unions):
        return reduce(lambda one, other: one.unionByName(other, True), others, whole)
    # Asking for a frame's columns costs the engine a plan, so only the parts are asked.
    names = whole.columns
    for other in others:
        known = {name.casefold() for name in names}
        if lacking := [field for field in other.schema if field.name.casefold() not in known]:
            nulls = (F.lit(None).cast(field.dataType).alias(field.name) for field in lacking)
            whole, names = whole.select("*", *nulls), [*names, *(one.name for one in lacking)]
        whole = whole.toDF(*names).unionByName(other.toDF(*other.columns), allowMissingColumns=True)
    return whole


def stacked(frames: Iterable[DataFrame], *names: str) -> DataFrame:
    """By position, under these names. Unlike `union`, it asks the engine nothing."""
    named = (frame.toDF(*names) for frame in frames)
    return reduce(lambda one, other: one.union(other).toDF(*names), named)


def together(*jobs: Callable[[], Any]) -> list[Any]:
    """Runs Spark jobs side by side: a small one is mostly planning, which takes one core."""
    pool = ThreadPoolExecutor(_JOBS_AT_ONCE)
    try:
        futures = [pool.submit(as_callers_job(job)) for job in jobs]
        return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)

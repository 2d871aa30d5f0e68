"""A policy's SQL is worked out in UTC, whichever time zone the caller's session has."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from matching.engine.base import engine_of
from matching.engine.frames import Hold
from matching.engine.sql import column

_SETTING, _UTC = "spark.sql.session.timeZone", "UTC"

# Calls on one session may overlap. The first changes the zone, and the last to end restores it.
_lock = threading.Lock()
_calls: Counter[int] = Counter()
_callers_zones: dict[int, str] = {}


def is_in_utc(spark: SparkSession) -> bool:
    return spark.conf.get(_SETTING) == _UTC


@contextmanager
def in_utc(spark: SparkSession) -> Iterator[None]:
    session = id(spark)
    with _lock:
        if not _calls[session] and (zone := spark.conf.get(_SETTING)) != _UTC:
            spark.conf.set(_SETTING, _UTC)
            _callers_zones[session] = str(zone)
        _calls[session] += 1
    try:
        yield
    finally:
        with _lock:
            _calls[session] -= 1
            if not _calls[session] and session in _callers_zones:
                spark.conf.set(_SETTING, _callers_zones.pop(session))


def in_callers_zone(frame: DataFrame, hold: Hold) -> DataFrame:
    """A caller's frame, with the values that the caller sees in it, even when read `in_utc`.

    Spark Connect gives a frame's own SQL the zone that the session has when the frame is read.
    """
    spark = frame.sparkSession
    if not engine_of(spark).is_connect or is_in_utc(spark):
        return frame
    # No file format has a column without a type.
    untyped = {name: F.lit(None) for name, kind in frame.dtypes if kind == "void"}
    held = hold(frame.drop(*untyped))
    return held.withColumns(untyped).select(*map(column, frame.columns)) if untyped else held

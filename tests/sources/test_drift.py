"""Columns whose types differ get one type, which keeps every value."""

import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from matching.engine.collecting import arrow_batches
from matching.engine.frames import union
from matching.sources import drift
from matching.sources.alignment import align
from matching.sources.memory import frame_in_memory, frame_of_table

DAY, NOON = dt.date(1980, 2, 1), dt.datetime(1980, 2, 1, 12)
MIDNIGHT, INSTANT = dt.datetime(1980, 2, 1), pa.timestamp("us", "UTC")
CARD = 4111111111111111113


def maps(value):
    return pa.array([[("k", value)]], pa.map_(pa.string(), pa.scalar(value).type))


# One column's value in two sources, and the two values in their common type.
PAIRS = {
    "integers": (pa.array([1], pa.int8()), [2**40], [1, 2**40]),
    "integer and double": ([9], [10.5], [9.0, 10.5]),
    "float and double": (pa.array([1.1], pa.float32()), [0.1], [1.1, 0.1]),
    "decimals": ([Decimal("100.5")], [Decimal("0.125")], [Decimal("100.5"), Decimal("0.125")]),
    "decimal and integer": ([Decimal("0.5")], [CARD], [Decimal("0.5"), Decimal(CARD)]),
    "decimal and double": ([Decimal("0.10")], [0.5], [0.1, 0.5]),
    "too long for a double": ([CARD], [0.5], [str(CARD), "0.5"]),
    "too long for a decimal": ([Decimal(10**37)], [Decimal("0.25")], [str(10**37), "0.25"]),
    "date and time": ([DAY], [NOON], [MIDNIGHT, NOON]),
    "date and instant": ([DAY], pa.array([NOON], INSTANT), pa.array([MIDNIGHT, NOON], INSTANT)),
    "time and instant": ([NOON], pa.array([NOON], INSTANT), pa.array([NOON, NOON], INSTANT)),
    "number and text": ([7.0], ["007"], ["7", "007"]),
    "nothing and a date": ([None], [DAY], [None, DAY]),
    "nothing at all": ([None], [[]], pa.array([None, []], pa.list_(pa.string()))),
    "value and list": (["a"], [["b", "c"]], [["a"], ["b", "c"]]),
    "lists": ([[1, None]], [[0.5]], [[1.0, None], [0.5]]),
    "maps": (maps(1), maps(0.5), pa.concat_arrays([maps(1.0), maps(0.5)])),
    "structs": (
        [{"first": "a", "last": "b", "n": 1}],
        [{"middle": ["m"], "LAST": "c", "n": 0.5}],
        [{"first": "a", "last": "b", "n": 1.0}, {"last": "c", "n": 0.5, "middle": ["m"]}],
    ),
    "lists of structs": ([[{"a": 1}]], [[{"b": DAY}]], [[{"a": 1}], [{"b": DAY}]]),
    "struct and text": ([{"a": 1}], ["b"], ['{"a":1}', "b"]),
}


def with_null(values):
    array = pa.array(values)
    return pa.concat_arrays([array, pa.nulls(1, array.type)])


def collected(frame):
    return pa.Table.from_batches(arrow_batches(frame)).rename_columns(frame.columns)


def test_sources_are_aligned(engine):
    check_alignment(engine)


def test_sources_are_aligned_where_spark_has_no_arrow_functions(jvm, monkeypatch):
    monkeypatch.setattr("matching.engine.arrow_calls._HAS_ARROW_FUNCTIONS", False)
    check_alignment(jvm)


def check_alignment(engine):
    tables = [
        pa.table({"id": [side, side + 2]} | {k: with_null(v[side]) for k, v in PAIRS.items()})
        for side in (0, 1)
    ]
    frames = align([frame_of_table(engine, table) for table in tables])
    found = collected(union(frames)).sort_by("id")
    for name, (*_, expected) in PAIRS.items():
        expected = [*pa.array(expected).to_pylist(), None, None]
        assert found[name].to_pylist() == expected, name
        assert type(found[name][0].as_py()) is type(expected[0]), name


@pytest.mark.parametrize("name", PAIRS)
def test_the_order_of_the_sources_changes_no_type(name):
    types = [pa.array(values).type for values in PAIRS[name][:2]]
    assert drift.leaves(drift.common_type(types)) == drift.leaves(drift.common_type(types[::-1]))


KEY = uuid.UUID(int=1)
UTC_NOON = NOON.replace(tzinfo=dt.timezone.utc)
PANDAS = {
    "names": (["Ann", np.nan, None], ["Ann", None, None]),
    "mixed": (["Ann", 7.0, np.nan], ["Ann", "7", None]),
    "numbers": (pd.Series([1, 2.5, pd.NA], dtype=object), [1.0, 2.5, None]),
    "long": (pd.Series([CARD, 0.5, 10**30], dtype=object), [str(CARD), "0.5", str(10**30)]),
    "nullable": (pd.array([CARD, None, 1], "Int64"), [CARD, None, 1]),
    "none": ([None] * 3, [None] * 3),
    "times": (pd.to_datetime([NOON, None, MIDNIGHT]), [NOON, None, MIDNIGHT]),
    "zoned": (pd.to_datetime([NOON] * 3, utc=True).tz_convert("Asia/Tokyo"), [UTC_NOON] * 3),
    "days": ([DAY, NOON, pd.NaT], [MIDNIGHT, NOON, None]),
    "categories": (pd.Categorical(["a", None, "b"]), ["a", None, "b"]),
    "lists": (["a", ["b", np.nan, 1], np.nan], [["a"], ["b", None, "1"], None]),
    "objects": (
        [{"a": 1}, {"b": KEY}, None],
        [{"a": 1, "b": None}, {"a": None, "b": str(KEY)}, None],
    ),
}


def test_a_pandas_frame_is_read_by_its_values_alone(engine):
    records = pd.DataFrame({0: range(3)} | {name: given for name, (given, _) in PANDAS.items()})
    setting = "spark.sql.execution.arrow.pyspark.enabled"
    before = engine.conf.get(setting)
    engine.conf.set(setting, "false")
    try:
        found = collected(align([frame_in_memory(engine, records)])[0]).sort_by("0").drop("0")
    finally:
        engine.conf.set(setting, before)
    assert found.to_pydict() == {name: expected for name, (_, expected) in PANDAS.items()}
    assert frame_in_memory(engine, records[:0]).count() == 0

"""A value has one text: in memory, on every engine, and by either way into Python."""

import pyarrow as pa
import pytest
from pyspark.sql import types as T

from matching.engine.arrow_calls import call_through_pandas
from matching.engine.sql import as_text, column
from matching.fields.preparation import field_text
from matching.fields.spec import Field
from matching.fields.value_text import to_text
from matching.sources.memory import frame_of_table
from tests.typed_values import TEXTS, expected_texts, typed_table


@pytest.mark.parametrize("name", TEXTS)
def test_the_text_of_each_type(name):
    values, expected = typed_table()[name].chunk(0), expected_texts()[name]
    assert to_text(values).to_pylist() == expected
    assert to_text(values[2:]).to_pylist() == expected[2:]
    assert to_text(values[:0]).to_pylist() == []


def test_a_typed_fraction_never_looks_like_thousands():
    found = field_text(Field("paid", "decimal"), pa.array([[1.234, 1.5], None]))
    assert found.to_pylist() == [["1.2340", "1.5"], None]


def texts_by(spell, spark):
    frame = frame_of_table(spark, typed_table())
    texts = [spell(column(name), frame.schema[name].dataType).alias(name) for name in TEXTS]
    rows = sorted(frame.select("id", *texts).collect())
    return {name: [row[name] for row in rows] for name in TEXTS}


def through_pandas(value, kind):
    return call_through_pandas(to_text, T.StringType(), [(value, kind)])


def test_the_engine_gives_the_same(spark):
    assert texts_by(as_text, spark) == expected_texts()


def test_spark_gives_the_same_with_arrow_functions_and_without(jvm):
    assert texts_by(as_text, jvm) == texts_by(through_pandas, jvm) == expected_texts()

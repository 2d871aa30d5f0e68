"""What the embedded engine is allowed to evaluate gives Spark's values; the rest is sent on."""

from itertools import product

import pytest
from pyspark.sql import types as T

from matching.engine.embedded import embedded_session
from matching.engine.session import spark_session
from matching.errors import NeedsSparkError

tested_sql = pytest.importorskip("matching.engine.tested_sql")

TEXTS = [None, "", " ", " a b ", "\ta\n", "a@b@c,;1-2"]
TEXTS += ["Straße", "ΟΔΟΣ", "İıǆ", "山田 太郎", "😀x", "e\u0301"]
NUMBERS = [(None, None), (0, -0.0), (-3, float("nan")), (2, 1e10), (40, 9.5)]
SCHEMA = (
    T.StructType()
    .add("row", "long")
    .add("a", "string")
    .add("b", "string")
    .add("n", "integer")
    .add("x", "double")
    .add("s", T.StructType().add("last", "string"))
    .add("price", T.DecimalType(9, 2))
)
TESTED = """
    upper(a) | lower(A) | trim(a) | ltrim(a) | rtrim(a) | concat(a, ' ', b) | concat_ws(', ', a, b)
    | concat_ws(a, b, 'z') | left(a, 2) | right(a, 2) | left(a, 0) | length(a) | substr(a, 3) | (a)
    | substring(a, 0, 2) | substring(a, 2, 9) | substring(a, 1, 0) | coalesce(a, b, 'x')
    | nvl(n, 7) | ifnull(a, b) | nullif(a, b) | nullif(trim(a), '') | greatest(a, b) | least(a, b)
    | greatest(n, 1) | least(x, x) | coalesce(x, NULL) | a = b | a != b | a < b | a <= b | n > 0
    | n >= 2 | a IN ('', 'Straße') | a IS NULL OR NOT (b IS NOT NULL AND n = 0) | array(a, b)
    | if(n > 0, a, b) | CASE WHEN a = '' THEN NULL WHEN n < 0 THEN b ELSE a END | s.last
    | cast(n AS string) | replace(a, 'a', 'xy') | replace(a, ' ', b) | substring_index(a, '@', 1)
    | substring_index(a, '@', -1) | substring_index(a, ' ', n) | regexp_replace(a, '[^0-9]', '')
    | regexp_replace(a, '[a-z ]+', '_') | split(a, '[,;]') | split(a, ' ') | `a` | TRUE
    | reverse(a) | nvl2(a, 'x', NULL) | nvl2(n, a, b)
"""
EXPRESSIONS = [*(one.strip() for one in TESTED.split("|")), "a || b"]


def values_on(session):
    spark_session(session)
    combinations = enumerate(product(TEXTS, TEXTS, NUMBERS))
    rows = [(row, a, b, n, x, (a,), None) for row, (a, b, (n, x)) in combinations]
    found = session.createDataFrame(rows, SCHEMA).orderBy("row").selectExpr(*EXPRESSIONS)
    columns = zip(*found.collect(), strict=True)
    kinds = (field.dataType.simpleString() for field in found.schema)
    return {
        sql: (kind, repr(own)) for sql, kind, own in zip(EXPRESSIONS, kinds, columns, strict=True)
    }


def test_tested_sql_gives_the_same_values_on_both_engines(jvm):
    on_spark, embedded = values_on(jvm), values_on(embedded_session())
    assert [sql for sql in EXPRESSIONS if on_spark[sql] != embedded[sql]] == []


def test_every_rule_is_among_what_is_compared():
    met = set()
    for expression in EXPRESSIONS:
        tested_sql.require_tested_sql(expression, SCHEMA)
        met |= set(map(type, tested_sql.sqlglot.parse_one(expression, dialect="spark").walk()))
    assert set(tested_sql._SIGNATURES) <= met


@pytest.mark.parametrize(
    "expression",
    [
        "price / 3",
        "n + 1",
        "concat(a, x)",
        "cast(x AS string)",
        "a = 1",
        "soundex(a)",
        "upper(my_function(a))",
        r"regexp_replace(a, '\\d', '')",
        "regexp_replace(a, 'a$', '')",
        "regexp_replace(a, 'a', '$0')",
        "replace(a, '', 'x')",
        "upper(a",
        "substring(a, -2, 1)",
    ],
)
def test_other_sql_needs_spark(expression):
    with pytest.raises(NeedsSparkError, match="the SQL"):
        tested_sql.require_tested_sql(expression, SCHEMA)


def test_a_refusal_quotes_the_sql_as_written_and_names_a_type_that_is_in_the_way():
    with pytest.raises(NeedsSparkError, match=r'"upper\(left\(n,3\)\)" .* "n" is of type \w*int'):
        tested_sql.require_tested_sql("upper(left(n,3))", SCHEMA)

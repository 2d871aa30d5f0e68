"""A name with a space makes Delta keep every column of its table under another name."""

import pytest

import matching
from matching.engine.delta.tables import DeltaTables
from matching.engine.delta.vacuuming import with_settings
from matching.engine.embedded import embedded_session, speak_to
from tests.stores import contacts, groups, index_as_if_large, keys_in, people

TYPED = (
    "'N' AS `Opt Out`",
    "CAST(1.25 AS decimal(9, 2)) AS amount",
    "timestamp'1969-07-20 20:17:40.5' AS seen",
    "timestamp'9999-12-31 00:00:00' AS ends",
    "CAST(NULL AS struct<`no value`: string>) AS nothing",
    "timestamp_ntz'2026-01-02 03:04:05' AS local",
    "CAST('ab' AS binary) AS photo",
    "map('a b', named_struct('c d', 1)) AS tags",
    "named_struct('first line', 'x', 'zip code', 7) AS home",
    "array(named_struct('the kind', 'cell', 'rank', 2)) AS phones",
)


def described(frame):
    return frame.dtypes, frame.toArrow().to_pylist()


def test_nights_go_on_once_there_are_recent_rows(spark, tmp_path, monkeypatch):
    index_as_if_large(monkeypatch)
    for text in ("a ann 1 -; b bob 2 -", "c ann 1 -", "d bob 2 -"):
        records = people(spark, text).selectExpr("*", *TYPED)
        matching.run(contacts(), records, tmp_path, spark=spark, changes=True)
    assert groups(keys_in(tmp_path)) == "a c | b d"
    golden = matching.open_store(tmp_path, spark).table("golden_records")
    given = spark.range(2).selectExpr(*TYPED)
    assert described(golden.select(*(f"`{name}`" for name in given.columns))) == described(given)


@pytest.mark.long
def test_the_embedded_engine_reads_what_spark_mapped(jvm, tmp_path):
    DeltaTables(jvm, str(tmp_path)).replace("typed", jvm.range(1).selectExpr(*TYPED))
    spark = embedded_session()
    found = DeltaTables(spark, str(tmp_path)).read("typed")
    assert described(found) == described(spark.range(1).selectExpr(*TYPED))


@pytest.mark.long
@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
@pytest.mark.parametrize("columns", [TYPED, TYPED[1:4], TYPED[5:6]], ids=["all", "times", "local"])
def test_each_engine_reads_a_table_to_which_both_have_added(jvm, tmp_path, columns, zone):
    """Spark stores a time in another way than Sail."""
    embedded = embedded_session()
    rows = embedded.range(1).selectExpr(*columns)
    nullable = embedded.createDataFrame(rows.toArrow()[:1], rows.schema.toNullable())
    nullable.write.parquet(given := f"{tmp_path}/given/")
    expected = described(nullable.union(nullable).union(nullable))
    for spark in (embedded, jvm, embedded):
        speak_to(spark)
        DeltaTables(spark, str(tmp_path)).append("typed", spark.read.parquet(given))
    for spark in (embedded, jvm):
        speak_to(spark)
        with with_settings(spark, {"spark.sql.session.timeZone": zone}):
            assert described(DeltaTables(spark, str(tmp_path)).read("typed", 2)) == expected


@pytest.mark.long
def test_typed_rows_that_spark_wrote_outlast_a_merge_by_the_embedded_engine(jvm, tmp_path):
    columns = "CAST(id AS string) AS key", *TYPED[1:4], TYPED[5], "CAST(id / 4 AS float) AS share"
    DeltaTables(jvm, str(tmp_path)).replace("typed", jvm.range(0, 4, 1, 2).selectExpr(*columns))
    embedded = embedded_session()
    tables, new = DeltaTables(embedded, str(tmp_path)), embedded.range(4, 5).selectExpr(*columns)
    assert tables.can_merge("typed", 1)
    tables.merge("typed", new, embedded.range(1).selectExpr(columns[0]), ["key"])
    expected = described(embedded.range(1, 5).selectExpr(*columns).orderBy("key"))
    for spark in (embedded, jvm):
        speak_to(spark)
        assert described(DeltaTables(spark, str(tmp_path)).read("typed").orderBy("key")) == expected

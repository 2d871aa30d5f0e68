import pyarrow as pa

from matching.engine.grouping import map_groups


def test_groups_stay_whole_with_fewer_tasks_than_cores(spark, tmp_path):
    spark.range(0, 60_000).selectExpr("id % 7 AS key").write.parquet(str(tmp_path / "rows"))

    def count(rows):
        counted = rows.group_by("key").aggregate([("key", "count")])
        return pa.table({"key": counted["key"], "size": counted["key_count"]})

    rows = spark.read.parquet(str(tmp_path / "rows"))
    sizes = map_groups(rows, "key", count, "key long, size long", tasks=1).collect()
    assert sorted(row["key"] for row in sizes) == list(range(7))

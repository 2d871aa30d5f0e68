from itertools import groupby

import numpy as np
import pyarrow as pa
import pytest

from matching.engine.grouping import gathered, map_groups


def test_groups_stay_whole_with_fewer_tasks_than_cores(spark, tmp_path):
    spark.range(0, 60_000).selectExpr("id % 7 AS key").write.parquet(str(tmp_path / "rows"))

    def count(rows):
        counted = rows.group_by("key").aggregate([("key", "count")])
        return pa.table({"key": counted["key"], "size": counted["key_count"]})

    rows = spark.read.parquet(str(tmp_path / "rows"))
    sizes = map_groups(rows, "key", count, "key long, size long", tasks=1).collect()
    assert sorted(row["key"] for row in sizes) == list(range(7))


@pytest.mark.parametrize("hashes", [1, 3, 2**40], ids=["one", "few", "many"])
def test_gathered_groups_are_whole_and_in_one_run_though_their_hashes_collide(hashes):
    random = np.random.default_rng(0)
    keys = np.r_[random.integers(0, 40_000, 200_000), np.full(70_000, 5)]
    hashed = random.integers(-hashes, 0, 40_000)[keys]
    rows = pa.table({"key": pa.array(keys).cast("string"), "hash": hashed, "row": range(len(keys))})
    batches = rows.take(random.permutation(len(rows))).to_batches(30_000)
    tables = list(gathered([batches[0][:0], *batches], "hash", "key"))
    runs = [key for table in tables for key, _ in groupby(table["key"].to_pylist())]
    assert sorted(runs) == sorted(set(rows["key"].to_pylist()))
    assert pa.concat_tables(tables).sort_by("row") == rows


@pytest.mark.long
def test_a_task_may_gather_more_than_two_gigabytes_of_one_column():
    notes = pa.array(["x" * 4000] * 60_000)
    keys = np.split(np.arange(600_000), 10)
    batches = (pa.record_batch({"key": one, "note": notes}) for one in keys)
    assert sum(len(table) for table in gathered(batches, "key", "key")) == 600_000

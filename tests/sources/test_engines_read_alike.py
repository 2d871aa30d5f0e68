"""Local files give the same rows and types on the embedded engine as on Spark."""

import csv
import datetime as dt
import gzip
import io
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from matching.engine.collecting import arrow_batches
from matching.engine.embedded import embedded_session, speak_to
from matching.errors import NeedsSparkError
from matching.sources import files
from matching.sources.memory import frame_of_table
from matching.sources.reading import read_source
from tests.sources.test_sources import FOLDER, rows, save
from tests.sources.test_workbook_files import workbook
from tests.typed_values import TEXTS, typed_table

JSON_LINES = (
    '\ufeff{"id": 1, "at": {"zip": "01", "n": [1.50]}, "tel": ["1", 2], "ok": true, "no": null}\r\n'
    '\n{"id": "é", "at": {"n": 1e3}, "tel": "3", "odd": {"a": [1.0, "x"]}}\n{"id": 3, "odd": ""}'
)


def awkward_csv():
    pick, text = random.Random(0), io.StringIO("\ufeffid,a,b\r\n")
    text.seek(0, io.SEEK_END)
    letters = "aé ,\"\\#\t'\x1a\u2028\ufeff"
    for _ in range(2000):
        cells = ["".join(pick.choices(letters, k=pick.randrange(4))) for _ in range(3)]
        csv.writer(text, quoting=pick.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])).writerow(cells)
    return text.getvalue()


def parquet(**columns):
    stream = io.BytesIO()
    pq.write_table(pa.table(columns), stream)
    return stream.getvalue()


def arrows_own_types():
    return parquet(
        **{f"u{bits}": pa.array([2**bits - 1], f"uint{bits}") for bits in (8, 16, 32, 64)},
        small=pa.array([-1], pa.int8()),
        large=pa.array([["a"]], pa.large_list(pa.large_string())),
        fixed=pa.array([b"ab"], pa.binary(2)),
        pair=pa.array([[1, 2]], pa.list_(pa.int32(), 2)),
        coded=pa.array(["a"]).dictionary_encode(),
        day=pa.array([dt.date(1500, 1, 1)], pa.date64()),
        tokyo=pa.array([1], pa.timestamp("ms", "Asia/Tokyo")),
        local=pa.array([1], pa.timestamp("s")),
        wide=[Decimal("1" * 30 + ".5")],
    )


def save_with_spark(spark, folder):
    typed = frame_of_table(spark, typed_table()).coalesce(1)
    typed.write.parquet(f"{folder}/by spark")
    plain = typed.toDF(*(name.replace(" ", "_") for name in typed.columns)).drop("struct")
    plain.write.save(f"{folder}/delta", "delta", partitionBy=["boolean", "date"])
    options = {"delta.columnMapping.mode": "name", "delta.enableDeletionVectors": "true"}
    typed.write.save(f"{folder}/delta #2", "delta", **options)
    spark.sql(f"ALTER TABLE delta.`{folder}/delta #2` RENAME COLUMN long TO `a.B`")
    spark.sql(f"DELETE FROM delta.`{folder}/delta #2` WHERE id = 5")


def contents(spark, location):
    frame = read_source(spark, str(location))
    found = [repr(row) for batch in arrow_batches(frame) for row in batch.to_pylist()]
    return frame.dtypes, sorted(row.replace("Etc/UTC", "UTC") for row in found)


@pytest.mark.long
def test_every_format_is_read_as_spark_reads_it(jvm, tmp_path):
    save(tmp_path / "csv 10%", FOLDER)
    save(
        tmp_path,
        {
            "awkward.csv": awkward_csv(),
            "packed.csv.gz": gzip.compress(b'id\n1\n\n""\n'),
            "book.xlsx": workbook(Data=[["id", "dob", "paid"], [1, dt.date(1980, 2, 1), 1.5]]),
            "lines.jsonl": JSON_LINES,
            "typed.parquet": parquet(**{name: typed_table()[name] for name in TEXTS}),
            "arrow.parquet": arrows_own_types(),
            "pandas.parquet": parquet(at=pa.array([1], pa.timestamp("ns")), none=[None]),
            "parts/zip=01%2F2/a.parquet": parquet(id=[1], at=[{"a": 1}]),
            "parts/zip=__HIVE_DEFAULT_PARTITION__/a.parquet": parquet(n=[2], at=[{"b": "x"}]),
            "drifting/a.parquet": parquet(n=[1], none=[None]),
            "drifting/b.parquet": parquet(n=[0.5], none=["x"]),
        },
    )
    save_with_spark(jvm, tmp_path)
    expected = {path.name: contents(jvm, path) for path in tmp_path.iterdir()}
    embedded = embedded_session()
    try:
        for name, (types, found) in expected.items():
            assert found, name
            assert contents(embedded, tmp_path / name) == (types, found), name
    finally:
        speak_to(jvm)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
@pytest.mark.parametrize("part", [7, 12, 64])
def test_tasks_that_share_a_file_read_each_line_once(spark, tmp_path, monkeypatch, name, part):
    monkeypatch.setattr(files, "_BYTES_OF_A_TASK", part)
    ids = [str(7**n) for n in range(12)]
    lines = ["id", *ids] if name == "a.csv" else [f'{{"id": {one}}}' for one in ids]
    found = rows(read_source(spark, save(tmp_path, {name: "\n".join(lines)})))
    assert found == sorted((one,) for one in ids)


def test_a_single_json_value_among_arrays_is_a_list_of_one(spark, tmp_path):
    frame = read_source(spark, save(tmp_path, {"a.jsonl": JSON_LINES})).orderBy("id")
    assert [(row.tel, row.at and row.at.n, row.odd, row.ok) for row in frame.collect()] == [
        (["1", "2"], ["1.50"], None, "true"),
        (None, None, "", None),
        (["3"], ["1e3"], '{"a":[1.0,"x"]}', None),
    ]


def test_parquet_files_of_one_folder_may_differ_in_type(spark, tmp_path):
    folder = save(tmp_path, {"a.parquet": parquet(n=[9]), "b.parquet": parquet(N=[0.5])})
    assert rows(read_source(spark, folder)) == [(0.5,), (9.0,)]


@pytest.mark.parametrize(
    ("location", "reason"),
    [
        ("jdbc:postgresql:crm", "is a database"),
        ("viewfs://bucket/a.csv", "not on this machine"),
        ("main.crm.customers", "would be a catalog table"),
        ("spans.parquet", "unusual type"),
    ],
)
def test_what_is_not_tested_to_be_alike_needs_spark(spark, tmp_path, monkeypatch, location, reason):
    monkeypatch.chdir(save(tmp_path, {"spans.parquet": parquet(span=[dt.timedelta(1)])}))
    try:
        with pytest.raises(NeedsSparkError, match=reason):
            read_source(embedded_session(), location)
    finally:
        speak_to(spark)

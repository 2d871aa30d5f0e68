"""`read_source` on files here, on files that only Spark can reach, and on tables."""

import csv
import datetime as dt
import gzip
import io
import random

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from matching.errors import MatchlakeError
from matching.outputs.exports.writing import write_export
from matching.sources.reading import read_source
from tests.sources.test_workbook_files import workbook
from tests.stores import frame_of


def rows(frame):
    return sorted(map(tuple, frame.collect()), key=repr)


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return str(folder)


def is_split_by_spark(frame):
    return "FileScan csv" in frame._jdf.queryExecution().executedPlan().toString()


@pytest.fixture
def remote(jvm, tmp_path):
    """`tmp_path` under a URI that Hadoop resolves and Python cannot, as with an object store."""
    host = tmp_path.name.replace("_", "-").lower()
    setting = f"fs.viewfs.mounttable.{host}.link./bucket"
    jvm._jsc.hadoopConfiguration().set(setting, tmp_path.as_uri())
    return f"viewfs://{host}/bucket"


FOLDER = {
    "a.csv": "\ufeffid, Last Name,zip\r\n001,NA,01234\r\n\r\n,,\r\n002,Null,\r\n",
    "b [1].csv": '\ufeffid, Last Name,zip\r\n003,"Müller, ""M""",""\r\n',
    "c.csv.gz": gzip.compress(b"ZIP;ID;last name\n00501;004;None\n"),
    "d 10%.txt": 'Title\nid\tzip\tLast Name\n005\t\t"two\nlines"\n',
    "part-0.csv": "",
    "f.csv": "id,Last Name,zip\n",
    "_SUCCESS": "",
}
FOLDER_ROWS = [
    ("001", "NA", "01234"),
    ("002", "Null", None),
    ("003", 'Müller, "M"', None),
    ("004", "None", "00501"),
    ("005", "two\nlines", None),
]


def test_a_folder_of_files_saved_differently_is_aligned_by_name(spark, tmp_path):
    frame = read_source(spark, save(tmp_path, FOLDER))
    assert frame.dtypes == [("id", "string"), ("Last Name", "string"), ("zip", "string")]
    assert rows(frame) == FOLDER_ROWS
    assert rows(read_source(spark, f"{tmp_path}/[ab]*.csv")) == FOLDER_ROWS[:3]


def test_the_same_folder_through_spark_alone(jvm, tmp_path, remote):
    save(tmp_path, FOLDER)
    assert rows(read_source(jvm, remote)) == FOLDER_ROWS
    plain = read_source(jvm, f"{remote}/[ab]*.csv")
    assert is_split_by_spark(plain)
    assert "MapInArrow" not in plain._jdf.queryExecution().executedPlan().toString()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"a,b\n" + b"1,x\n" * 99 + b"2\n", "a.csv:101: the row has 1 value"),
        ("a.csv", b"a,b\n" + b"1,x\n" * 99 + b"2,\xe9\n", "a.csv:101: this is not utf-8"),
        ("a.jsonl", b'{"a": 1}\n{"a": 2}{"a": 3}\n', "a.jsonl:2: this is not valid JSON"),
    ],
    ids=["ragged", "bytes", "json"],
)
def test_faults_in_remote_files_are_named(jvm, tmp_path, remote, name, content, message):
    save(tmp_path, {name: content})
    with pytest.raises(MatchlakeError, match=message):
        read_source(jvm, f"{remote}/{name}")


def test_spark_reads_a_plain_file_as_the_strict_reader_does(jvm, tmp_path):
    pick = random.Random(0)
    text = "id,a,b\n"
    for number in range(3000):
        cells = [
            "".join(pick.choices("aé ,\"\\#\t'\x1a\u2028", k=pick.randrange(5))) for _ in "abc"
        ]
        cells[0] += str(number)
        bare = [pick.random() < 0.7 and "," not in c and not c.startswith('"') for c in cells]
        quoted = ['"' + cell.replace('"', '""') + '"' for cell in cells]
        text += ",".join(c if b else q for c, q, b in zip(cells, quoted, bare, strict=True)) + "\n"
    _, *expected = csv.reader(io.StringIO(text, newline=""), strict=True)
    frame = read_source(jvm, save(tmp_path, {"a.csv": text}))
    assert is_split_by_spark(frame)
    assert rows(frame) == sorted((tuple(c or None for c in row) for row in expected), key=repr)


def test_checking_a_local_csv_file_runs_no_spark_job(jvm, tmp_path):
    save(tmp_path, {"a.csv": "id,name\n1,Ann\n"})
    jobs = jvm.sparkContext.statusTracker().getJobIdsForGroup
    before = max(jobs(), default=-1)
    frame = read_source(jvm, f"{tmp_path}/a.csv")
    assert max(jobs(), default=-1) == before
    assert rows(frame) == [("1", "Ann")]


def test_long_values_other_encodings_and_names_that_spark_skips(spark, tmp_path):
    long = "x" * 2**20
    save(tmp_path, {"a.csv": f"id,v\n1,{long}\n", "_10:30.dat": f"id,v\n€,{long}".encode("cp1252")})
    assert rows(read_source(spark, f"{tmp_path}/a.csv")) == [("1", long)]
    options = {"format": "csv", "encoding": "cp1252"}
    assert rows(read_source(spark, f"{tmp_path}/_10:30.dat", options)) == [("€", long)]


def test_odd_column_names_are_kept(spark, tmp_path):
    names = ["a.b", "select", "Straße Nº", "match_key", "`x`", "c1", "c0"]
    frame = read_source(spark, save(tmp_path, {"a.csv": ",".join(names) + "\n1,2,3,4,5,6,7\n"}))
    assert frame.collect()[0].asDict() == dict(zip(names, "1234567", strict=True))


def test_a_workbook(spark, tmp_path):
    content = workbook(Notes=[["x"]], Data=[["id", "dob", "zip"], [1, dt.date(1980, 2, 1)]])
    frame = read_source(spark, save(tmp_path, {"a.xlsx": content}), {"sheet": "Data"})
    assert rows(frame) == [("1", "1980-02-01", None)]


def test_json_lines_keep_nesting_and_the_spelling_of_numbers(spark, tmp_path):
    lines = '\ufeff{"id": 1, "at": {"zip": "01234"}, "n": 1.50}\r\n\n{"id": "b", "tel": [1, "2"]}'
    frame = read_source(spark, save(tmp_path, {"a.jsonl": lines})).orderBy("id")
    assert [row.asDict(recursive=True) for row in frame.collect()] == [
        {"id": "1", "at": {"zip": "01234"}, "n": "1.50", "tel": None},
        {"id": "b", "at": None, "n": None, "tel": ["1", "2"]},
    ]


def test_json_values_of_clashing_kinds_become_text(jvm, tmp_path, remote):
    save(tmp_path, {"a.jsonl": '{"at": {"zip":1}, "x": []}', "b.jsonl": '{"at": "", "y": null}'})
    assert rows(read_source(jvm, remote)) == [("", None, None), ('{"zip":1}', [], None)]


def test_parquet_keeps_later_columns_and_the_zeros_of_folder_names(jvm, tmp_path, remote):
    for folder, columns in {"zip=01": {"id": [1]}, "zip=02": {"id": [2], "tel": [["5"]]}}.items():
        (tmp_path / folder).mkdir()
        pq.write_table(pa.table(columns), tmp_path / folder / "part.parquet")
    for location in (str(tmp_path), remote):
        assert rows(read_source(jvm, location)) == [(1, None, "01"), (2, ["5"], "02")]


def test_parquet_from_pandas(spark, tmp_path):
    seen = dt.datetime(2024, 3, 4, 5, 6, 7)
    pd.DataFrame({" id": ["1"], "seen": [pd.Timestamp(seen).as_unit("ns")]}).to_parquet(
        tmp_path / "a.parquet"
    )
    frame = read_source(spark, f"{tmp_path}/a.parquet")
    assert frame.collect()[0].asDict() == {"id": "1", "seen": seen}


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet", "a.xlsx", "_SUCCESS"])
def test_an_empty_input_is_refused_unless_it_is_of_changes(spark, tmp_path, name):
    with pytest.raises(MatchlakeError, match="is empty"):
        read_source(spark, save(tmp_path, {name: ""}))
    frame = read_source(spark, str(tmp_path), may_be_empty=True)
    assert (frame.columns, frame.collect()) == ([], [])


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_footer_is_skipped_or_kept_as_asked(spark, tmp_path, name):
    table = [["id", "name", "n"], ["Sum", "", "1"], ["b", "bo", "2"], ["Total", "", "3"]]
    table.append(["2 rows", "", ""])
    text = "\n".join(map(",".join, table))
    folder = save(tmp_path, {name: text if name == "a.csv" else workbook(Data=table)})
    with pytest.raises(MatchlakeError, match=f"{name}:5: .* footer=skip"):
        read_source(spark, folder)
    for footer, count in (("skip", 2), ("keep", 4)):
        found = read_source(spark, folder, {"footer": footer}).collect()
        assert [row["id"] for row in found] == [row[0] for row in table[1 : count + 1]]


IDS = ["+x", "'+x", "''=x", "-5", "'-5", "'t Hart", " @a", "＝b", "+1 555 x2", "'"]


@pytest.mark.parametrize("is_remote", [False, pytest.param(True, marks=pytest.mark.jvm)])
def test_an_export_comes_back_exactly(spark, tmp_path, is_remote, request):
    place = request.getfixturevalue("remote") if is_remote else tmp_path
    engine = request.getfixturevalue("jvm") if is_remote else spark
    write_export(frame_of(engine, [[one, "a"] for one in IDS], ["=id", "b"]), f"{tmp_path}/a.csv")
    frame = read_source(engine, f"{place}/a.csv")
    assert (frame.columns, [row[0] for row in frame.collect()]) == (["=id", "b"], IDS)


def test_apostrophes_beside_a_bare_formula_are_data(spark, tmp_path):
    frame = read_source(spark, save(tmp_path, {"a.csv": "id,marked\n+x,'=1\n'+x,\n"}))
    assert rows(frame) == [("'+x", None), ("+x", "=1")]


@pytest.mark.parametrize(
    ("files", "location", "message"),
    [
        ({"customers.csv": ""}, "custmers.csv", 'does not exist. Did you mean "customers.csv"'),
        ({"data/a.csv": ""}, "date/a.csv", 'date does not exist. Did you mean "data"'),
        ({"a.csv": ""}, "*.tsv", "No file matches"),
        ({"a.dat": "x"}, "a.dat", "--read format=csv"),
        ({"a.csv": "x", "b.xlsx": "x"}, "", "several kinds, such as a.csv and b.xlsx"),
        ({"a.csv": "x", "old/a.csv": "x"}, "", "several folders"),
        ({"a.csv": "id,name\n", "b.csv": "id,city\n"}, "", 'only one has "city"'),
        ({"a.csv.gz": gzip.compress(b"id\n1\n")[:-9]}, "", "not a whole gzip file"),
        ({"a.csv": "id\n1\n", "b.csv": ""}, "", "b.csv is empty"),
        ({"a.csv": "\ufeff\r\n"}, "a.csv", "a.csv is empty"),
        ({"a.jsonl": '{"a":' * 61 + "1" + "}" * 61}, "", '"a" is nested 60 levels deep'),
        ({"a.jsonl": '{"a":' + "[" * 9000 + "]" * 9000 + "}"}, "", "1: this is nested far over"),
        ({"a.parquet": "id\n1\n"}, "", "not a whole Parquet file"),
        ({"a.jsonl": '{"id": 1}\n{"ID": 2}'}, "", "differ only in case"),
    ],
)
def test_refusals(spark, tmp_path, files, location, message):
    with pytest.raises(MatchlakeError, match=message):
        read_source(spark, f"{save(tmp_path, files)}/{location}")


def test_a_catalog_table(jvm):
    jvm.sql("SELECT 1 AS id").createOrReplaceTempView("all_customers")
    assert rows(read_source(jvm, "all_customers")) == [(1,)]
    with pytest.raises(MatchlakeError, match=r'no file or table .* Did you mean "all_customers"'):
        read_source(jvm, "all_custmers")
    with pytest.raises(MatchlakeError, match=r"no file or table named no\.such\.table"):
        read_source(jvm, "no.such.table")


@pytest.mark.long
def test_a_delta_table_and_its_change_feed(jvm, tmp_path, remote):
    path = str(tmp_path / "my table.parquet")
    people = jvm.sql("SELECT * FROM VALUES (1, 'Ann'), (2, 'Bo') AS people(id, name)")
    people.coalesce(1).write.format("delta").save(path)
    jvm.sql(f"ALTER TABLE delta.`{path}` SET TBLPROPERTIES (delta.enableChangeDataFeed = true)")
    jvm.sql(f"UPDATE delta.`{path}` SET name = 'Anne' WHERE id = 1")
    jvm.sql(f"DELETE FROM delta.`{path}` WHERE id = 2")

    assert rows(read_source(jvm, f"{remote}/my table.parquet")) == [(1, "Anne")]
    feed = read_source(jvm, path, {"changes_since": "2"})
    assert feed.columns == ["id", "name", "_change_type", "_commit_version"]
    assert rows(feed) == [(1, "Anne", "update_postimage", 2), (2, "Bo", "delete", 3)]
    nothing_yet = read_source(jvm, path, {"changes_since": "4"})
    assert (nothing_yet.dtypes, rows(nothing_yet)) == (feed.dtypes, [])
    for version, message in {"0": "enableChangeDataFeed", "5": "can be 4 at most"}.items():
        with pytest.raises(MatchlakeError, match=message):
            read_source(jvm, path, {"changes_since": version})


def test_only_delta_has_a_change_feed(spark, tmp_path):
    with pytest.raises(MatchlakeError, match="not a Delta table"):
        read_source(spark, save(tmp_path, {"a.csv": "id\n1\n"}), {"changes_since": "1"})


def test_a_wide_file_does_not_stall_a_session_with_sparks_defaults(jvm, tmp_path):
    """A filter that names every column is restated for each subset of the renamed ones."""
    names, setting = [f"c{n}" for n in range(60)], "spark.sql.constraintPropagation.enabled"
    folder = save(tmp_path, {"wide.csv": f"{','.join(names)}\n" * 2 + "," * 59 + "\n"})
    jvm.conf.set(setting, "true")
    try:
        renamed = read_source(jvm, folder, {}).toDF(*(f"our_{name}" for name in names))
        assert rows(renamed.join(jvm.range(1))) == [(*names, 0)]
    finally:
        jvm.conf.set(setting, "false")

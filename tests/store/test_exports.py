import csv
import datetime as dt
import io
import zipfile
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from matching.errors import MatchlakeError
from matching.outputs.exports.delimited import write_csv
from matching.outputs.exports.workbooks import write_workbook
from matching.outputs.exports.writing import write_export

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@x", "\t=1", " =1", "\r\n=1", "-1+cmd|' /C x'!A0", "+E1"]
HARMLESS = [
    "-5",
    "-1,50",
    "-1.5e-3",
    "+1 555 0100",
    "+1 (555) 010-0199",
    "-",
    "a=b",
    "007",
    'a"\n;',
]


def written(write, values):
    stream = io.BytesIO()
    write(["=name"], [pa.RecordBatch.from_arrays([pa.array(values)], ["c0"])], stream)
    return stream.getvalue()


def sheet(content):
    return CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0).to_python()


def test_csv_marks_formulas_as_text_and_leaves_numbers_and_phones():
    text = written(write_csv, [*FORMULAS, *HARMLESS, None]).decode()
    cells = [cell for (cell,) in csv.reader(io.StringIO(text, newline=""))]
    assert cells == ["'=name", *(f"'{value}" for value in FORMULAS), *HARMLESS, ""]


def test_a_workbook_holds_text_unchanged_and_no_formula():
    values = [*FORMULAS, *HARMLESS, "{=1}", "http://x", "<r></r></is></c><c><f>1</f></c><r></r>"]
    content = written(write_workbook, values)
    assert sheet(content) == [["=name"], *([value] for value in values)]
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        (2**60, "1152921504606846976"),
        (Decimal("0.1234567890123456789"), "0.1234567890123456789"),
        (Decimal("19.900000000000000000"), 19.9),
        (float("inf"), "inf"),
        (dt.date(1899, 5, 1), "1899-05-01"),
    ],
)
def test_what_excel_would_change_is_written_as_text(value, cell):
    assert sheet(written(write_workbook, [value]))[1] == [cell]


@pytest.fixture(scope="module")
def typed(spark):
    return spark.sql(
        """SELECT '007' AS `the.id`, -2 AS n, 1.50 AS price, 1e7 AS big, true AS ok,
           DATE'1980-02-01' AS dob, TIMESTAMP'2024-03-04 05:06:07' AS seen, NULL AS nothing,
           array('a', 'é') AS names, named_struct('zip', '01') AS home, X'0A' AS raw"""
    )


def test_csv_on_standard_output(typed, capsysbinary):
    write_export(typed, "-")
    assert capsysbinary.readouterr().out.decode().splitlines() == [
        "the.id,n,price,big,ok,dob,seen,nothing,names,home,raw",
        "007,-2,1.50,10000000,true,1980-02-01,2024-03-04 05:06:07,,"
        '"[""a"",""é""]","{""zip"":""01""}",0A',
    ]


def test_a_workbook_has_typed_cells(typed, tmp_path):
    write_export(typed, str(tmp_path / "out.xlsx"))
    header, row = sheet((tmp_path / "out.xlsx").read_bytes())
    assert header == typed.columns
    assert row[:7] == ["007", -2, 1.5, 1e7, True, dt.date(1980, 2, 1), typed.first().seen]
    assert row[7:] == ["", '["a","é"]', '{"zip":"01"}', "0A"]


def test_parquet_keeps_types(spark, typed, tmp_path):
    path = str(tmp_path / "new" / "out.parquet")
    write_export(typed, path)
    assert spark.read.parquet(path).collect() == typed.collect()
    assert all(one.nullable for one in pq.read_schema(path))


def test_rows_keep_their_order_across_partitions(spark, tmp_path):
    frame = spark.range(30_000, 0, -1, 3)
    write_export(frame.orderBy("id"), str(tmp_path / "out.csv"))
    write_export(frame.orderBy("id", ascending=False), str(tmp_path / "out.parquet"))
    ascending = list(range(1, 30_001))
    assert (tmp_path / "out.csv").read_text().split() == ["id", *map(str, ascending)]
    assert pq.read_table(tmp_path / "out.parquet")["id"].to_pylist() == ascending[::-1]


def test_no_rows_still_give_the_columns(spark, tmp_path):
    for name in ("out.csv", "out.xlsx", "out.parquet"):
        write_export(spark.range(0), str(tmp_path / name))
    assert (tmp_path / "out.csv").read_text() == "id\n"
    assert sheet((tmp_path / "out.xlsx").read_bytes()) == [["id"]]
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == {"id": []}


def test_a_refused_export_leaves_the_old_file_and_nothing_else(spark, tmp_path):
    path = tmp_path / "out.xlsx"
    path.write_text("old")
    with pytest.raises(MatchlakeError, match="1,048,576 rows, and an Excel sheet holds 1,048,575"):
        write_export(spark.range(2**20), str(path))
    with pytest.raises(MatchlakeError, match='Row 2, column "note" has 32,768 characters'):
        write_export(spark.sql("SELECT repeat('x', 32768) AS note"), str(path))
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_bad_targets(typed, tmp_path):
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(MatchlakeError, match=r"ends in \.csv, \.xlsx or \.parquet"):
        write_export(typed, str(tmp_path / "out.txt"))
    with pytest.raises(MatchlakeError, match="Is a directory"):
        write_export(typed, str(tmp_path / "folder.csv"))
    with pytest.raises(MatchlakeError, match="mode is for JDBC tables"):
        write_export(typed, str(tmp_path / "out.csv"), {"mode": "append"})


def test_a_workbook_reaches_a_place_that_takes_only_appends():
    class Volume(io.BytesIO):
        def seek(self, *_):
            raise OSError("random writes are not supported")

        def tell(self):
            return 0

    volume = Volume()
    write_workbook(["name"], [pa.record_batch({"name": ["Ann"]})], volume)
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(volume.getvalue())).get_sheet_by_index(0)
    assert sheet.to_python() == [["name"], ["Ann"]]


def test_a_workbook_that_cannot_be_built_is_a_plain_failure(monkeypatch, tmp_path):
    monkeypatch.setattr("matching.outputs.exports.workbooks.private_folder", lambda: tmp_path)

    def batches():
        (next(tmp_path.iterdir()) / "workbook.xlsx").mkdir()
        yield pa.record_batch({"name": ["Ann"]})

    with pytest.raises(MatchlakeError, match=r"Cannot build the workbook.*TMPDIR"):
        write_workbook(["name"], batches(), io.BytesIO())
    assert not list(tmp_path.iterdir())

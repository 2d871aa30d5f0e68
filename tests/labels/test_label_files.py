"""Label files as people save them."""

import pandas as pd
import pytest
from xlsxwriter import Workbook

from matching.columns import RECORD, record_key
from matching.errors import MatchlakeError
from matching.labels.exact_ids import pack
from matching.labels.label_files import read_label_file
from matching.labels.stage.reading import identify, labels_of, read_labels
from matching.labels.stage.sheets import write_sheet

HEADER = "left_id,right_id,label\n"
CLEAN = [("1", "2", "match"), ("3", "4", "different"), ("5", "6", None)]


def saved(folder, content, name="labels.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def plain(rows):
    return [(row.left[1], row.right[1], row.label) for row in rows]


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "1,2,y\n3,4,N\n5,6,\n",
        HEADER + "\n1,2,1\n,,\n3,4,0\n5,6",
        "\ufeffLabel;Left ID;right_id;note\r\n Yes ;1;2;a, b, c\r\nFALSE;3;4;\r\n;5;6;\r\n;;;\r\n",
        "sep=;\nleft_id;right_id;label\n1;2;MATCH\n3;4;no\n5;6;\n",
        'label\tleft_id\tright_id\tname\ny\t1\t2\t"Zoë\nLee"\nn\t3\t4\t\n\t5\t6\t\n'.encode(
            "cp1252"
        ),
        HEADER + "1,2,y\n\ufefflabel,left_id,right_id\nn,3,4\n,5,6\n",
    ],
)
def test_a_file_reads_as_a_clean_one(tmp_path, content):
    assert plain(read_label_file(saved(tmp_path, content))) == CLEAN


def test_a_workbook_may_have_numbers_a_title_and_other_sheets(tmp_path):
    rows = [["Round 1"], ["left_id", "right_id", "label"], [1, 2, True], [], [3, 4, 0], [5, 6]]
    with Workbook(tmp_path / "labels.xlsx") as workbook:
        workbook.add_worksheet().write(0, 0, "notes")
        workbook.add_worksheet()
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows, 1):
            sheet.write_row(number, 1, row)
    found = read_label_file(tmp_path / "labels.xlsx")
    assert plain(found) == CLEAN
    assert found[1].where.endswith("row 6")


def test_frames_read_as_files_do(spark):
    table = pd.DataFrame({"left_id": [1, 3, 5], "right_id": [2, 4, 6], "label": [1, 0, None]})
    for frame in (table, spark.createDataFrame(CLEAN, list(table))):
        assert sorted(plain(read_labels(spark, frame))) == CLEAN


@pytest.mark.parametrize(
    ("exact", "shown"),
    [
        ("007", "7"),
        ("1234567890123456789", "1,23457E+18"),
        ("12E3", "12000"),
        ("3-1", "01-Mar"),
        ("=A1", "'=A1"),
        (" a/b;c", "a/b;c"),
        ("Łódź-1", "?ód?-1"),
    ],
)
def test_an_id_survives_a_spreadsheet(tmp_path, exact, shown):
    text = f"left_id\tright_id\tlabel\texact_ids\n{shown}\tx\ty\t{pack(['', exact, '', 'x'])}\n"
    assert plain(read_label_file(saved(tmp_path, text))) == [(exact, "x", "match")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "1,2,y\n\n1,3,yse\n", 'row 4: "yse" is no label'),
        (HEADER + "1,,y\n", "row 2: right_id is empty"),
        (HEADER + '1,2,y\n"1,3,y\n', "row 3: a quoted value"),
        (HEADER + "1,2,\n", "No pair has a label"),
        (HEADER + "1,9,y\n", 'row 2: there is no record "9"'),
        (HEADER + "1,1,y\n", "row 2: both ids name one record"),
        (HEADER + "1,4,y\n", 'row 2: several sources have a record "4"'),
        (HEADER + "1,2,y\n1,2,?\n2,1,n\n", "row 4: .* different, but in .*row 2 it is"),
        ("record_id,entity_id\n1,2\n", "no header with the columns left_id"),
        ("left_id,right_id,label,exact_ids\n1,3,y,ids:/1//2\n", 'row 2: right_id is "3", but'),
    ],
)
def test_a_mistake_is_told_with_its_row(spark, tmp_path, content, message):
    with pytest.raises(MatchlakeError, match=message):
        identify(read_labels(spark, saved(tmp_path, content)), records(spark))


def records(spark):
    keys = [*(record_key("crm", one) for one in ("1", "2", "4", "=5")), record_key("web", "4")]
    return spark.createDataFrame(pd.DataFrame({RECORD: keys}))


def test_records_are_named_as_in_an_export_or_by_hand(spark, tmp_path):
    first = saved(tmp_path, HEADER + "2, 1,?\n'=5,web:4,n\n", "first.csv")
    second = saved(tmp_path, "left_source,right_source," + HEADER + "crm,,1,2,y\n")
    assert labels_of(identify(read_labels(spark, [first, second]), records(spark))) == {
        (record_key("crm", "1"), record_key("crm", "2")): "match",
        (record_key("crm", "=5"), record_key("web", "4")): "different",
    }


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_new_sample_never_destroys_labels(tmp_path, suffix):
    target = str(tmp_path / f"pairs{suffix}")
    sheet = pd.DataFrame({"left_id": ["007"], "right_id": ["2"], "label": [None]})
    assert write_sheet(sheet, target) is None
    assert write_sheet(sheet.assign(label="y"), target) is None
    assert plain(read_label_file(write_sheet(sheet, target))) == [("007", "2", "match")]

"""Workbooks as text. No JVM."""

import datetime as dt
import io

import pytest
from xlsxwriter import Workbook

from matching.errors import MatchlakeError
from matching.sources.options import ReadOptions
from matching.sources.workbooks import inspect_sheet, sheet_rows

TABLE = [["id", "name", "zip"], ["007", "None", "01234"]]


def workbook(corner=(0, 0), hidden=(), **sheets):
    stream = io.BytesIO()
    with Workbook(stream, {"default_date_format": "d/m/yy h:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(corner[0] + number, corner[1], row)
            if name in hidden:
                sheet.hide()
    return stream.getvalue()


def table(content, **options):
    layout = inspect_sheet("in.xlsx", io.BytesIO(content), ReadOptions(**options))
    return layout and [list(layout.names), *sheet_rows("in.xlsx", io.BytesIO(content), layout)]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1234, "1234"),
        (4111111111111111, "4111111111111111"),
        (0.1 + 0.2, "0.3"),
        (0.00000015, "0.00000015"),
        (-19.9, "-19.9"),
        ("01234", "01234"),
        (True, "TRUE"),
        (dt.date(1980, 2, 1), "1980-02-01"),
        (dt.datetime(2024, 3, 4, 5, 6, 7), "2024-03-04 05:06:07"),
    ],
)
def test_a_typed_cell_becomes_the_text_it_means(value, text):
    assert table(workbook(Data=[["value"], [value]])) == [["value"], [text]]


def test_a_number_keeps_the_zeros_that_its_format_shows():
    stream = io.BytesIO()
    with Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write_row(2, 1, ["zip", "ssn", "amount", "count"])
        for place, shown in enumerate(["00000", r"000\-00\-0000", "00000.00", "0"], 1):
            sheet.write(3, place, 2134, book.add_format({"num_format": shown}))
    assert table(stream.getvalue())[1] == ["02134", "000002134", "2134", "2134"]


def test_the_table_is_found_under_a_title_and_away_from_the_corner():
    content = workbook(
        corner=(2, 1), Data=[["Customers"], [], ["", *TABLE[0]], [], ["", *TABLE[1]]]
    )
    assert table(content) == TABLE
    assert table(content, header_row=5) == TABLE
    with pytest.raises(MatchlakeError, match="row 4: header_row names an empty row"):
        table(content, header_row=4)


def test_the_only_visible_sheet_with_data_is_read():
    assert table(workbook(Blank=[], Data=TABLE, Lists=[["x"]], hidden=["Lists"])) == TABLE


def test_one_of_several_sheets_must_be_chosen():
    content = workbook(Notes=[["Read me"]], Customers=TABLE)
    assert table(content, sheet="customers") == TABLE
    with pytest.raises(MatchlakeError, match=r"several sheets: Notes, Customers.*--read sheet="):
        table(content)
    with pytest.raises(MatchlakeError, match='Did you mean "Customers"'):
        table(content, sheet="Custmers")


def test_an_empty_workbook_has_no_table():
    assert table(workbook(Data=[])) is None
    assert table(b"") is None


@pytest.mark.parametrize("content", [b"id,name\n1,Ann\n", workbook(Data=TABLE)[:900]], ids="ab")
def test_what_is_no_workbook_is_refused(content):
    with pytest.raises(MatchlakeError, match=r"cannot be opened as a workbook.*format=csv"):
        table(content)

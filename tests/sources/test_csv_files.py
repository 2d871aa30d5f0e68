"""What a CSV file means, and what is said of one that has no single meaning. No JVM."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matching.errors import MatchlakeError
from matching.sources.delimited import csv_rows, inspect_csv
from matching.sources.json_lines import inspect_json_lines
from matching.sources.options import ReadOptions, parse_options
from matching.sources.text import MAX_LINE_LENGTH

CLEAN = "id,name,zip\n007,Müller,01234\n008,NA,\n"
TABLE = [["id", "name", "zip"], ["007", "Müller", "01234"], ["008", "NA", ""]]


def inspect(content, **options):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return inspect_csv("in.csv", stream, parse_options(ReadOptions, options)), stream


def table(content, **options):
    layout, stream = inspect(content, **options)
    rows = csv_rows("in.csv", stream, layout)
    return [list(layout.names), *(cells[: len(layout.names)] for cells in rows)]


FORMS = {
    "clean": (CLEAN, True),
    "semicolons": (CLEAN.replace(",", ";"), True),
    "tabs": (CLEAN.replace(",", "\t"), True),
    "pipes": (CLEAN.replace(",", "|"), True),
    "byte-order mark": ("\ufeff" + CLEAN, True),
    "mark before a quote": ('\ufeff"id"' + CLEAN[2:], True),
    "CRLF": (CLEAN.replace("\n", "\r\n"), True),
    "no last line break": (CLEAN.rstrip(), True),
    "empty rows": (CLEAN.replace("\n", "\n\n,,\n"), True),
    "spaces in the header": (CLEAN.replace("id,name", " id ,name "), True),
    "CR": (CLEAN.replace("\n", "\r"), False),
    "rows of spaces": (CLEAN.replace("\n", "\n  \n"), False),
    "empty rows first": ("\n\n" + CLEAN, False),
    "title": ("Customers\n\n" + CLEAN, False),
    "title padded by Excel": ("Customers,,\nMarch,,\n,,\n" + CLEAN, False),
    "title with a comma": ("Customers, March\n" + CLEAN.replace(",", ";"), False),
    "Excel's delimiter hint": ("sep=;\n" + CLEAN.replace(",", ";"), False),
    "trailing delimiters": (CLEAN.replace("\n", ",\n"), False),
    "space after commas": (CLEAN.replace(",", ", ").replace("NA", '"NA"'), False),
}


@pytest.mark.parametrize(("content", "splittable"), FORMS.values(), ids=FORMS)
def test_saved_another_way_is_the_same_table(content, splittable):
    assert table(content) == TABLE
    assert inspect(content)[0].plain == splittable


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
        (CLEAN.replace(",", "\t").encode("utf-16"), {"encoding": "utf-16"}),
        (CLEAN.replace(",", "~"), {"delimiter": "~"}),
        (CLEAN.replace(",", "\t"), {"delimiter": "tab"}),
        ('By,"Ann,on,Monday\n\n' + CLEAN, {"header_row": "3"}),
    ],
)
def test_an_option_settles_it(content, options):
    assert table(content, **options) == TABLE


@pytest.mark.parametrize("hint", ["sep=;\n", '\ufeff"sep=;"\r\n'])
def test_excels_hint_is_no_header_and_settles_the_delimiter(hint):
    assert table(f"{hint}id;a,b\n1;2,5\n") == [["id", "a,b"], ["1", "2,5"]]


def test_values_stay_as_written():
    rows = 'id;price;note\n1;1,50;"two\r\nlines"\n2;2,00;5" nail\n3;0,1;" a ""b"" "\n'
    assert table(rows)[1:] == [
        ["1", "1,50", "two\r\nlines"],
        ["2", "2,00", '5" nail'],
        ["3", "0,1", ' a "b" '],
    ]


def test_other_ways_of_quoting():
    assert table('a\tb\n"Bob" Li\t"\n', quotes="none")[1:] == [['"Bob" Li', '"']]
    escaped = "a,b\n" + r'\\host,"x\\, \"y\""'
    assert table(escaped, quotes="backslash")[1:] == [[r"\\host", r'x\, "y"']]
    with pytest.raises(MatchlakeError, match="quotes=backslash"):
        inspect(escaped)


def test_other_delimiters_inside_values_do_not_win():
    assert table("id,tags\n1,a|b|c|d\n2,e|f|g|h\n")[0] == ["id", "tags"]
    assert table('name\n"Li, Na"\nA;B\n') == [["name"], ["Li, Na"], ["A;B"]]


def test_a_column_with_values_and_no_name_is_kept():
    assert table(",a,b,\n0,x,y,\n1,x,y,z\n")[0] == ["column_1", "a", "b", "column_4"]


def test_no_rows_is_no_error():
    assert inspect("")[0] is None
    assert inspect("", header_row="3")[0] is None
    assert inspect("\ufeff\n \n")[0] is None
    assert table("id;name") == [["id", "name"]]


MANY = "id,name\n" + "1,Ann\n" * 200_000
REFUSED = {
    "short row": (CLEAN + "\n9,Li\n", r"in.csv:5: the row has 2 values, but .* line 1 has 3"),
    "long row": (CLEAN + "9,Li, Na,\n", "in.csv:4: the row has 4 values"),
    "after a line break": ('a,b\n1,"x\ny"\n2\n3,z\n', "in.csv:4: the row has 1 value,"),
    "far down": (MANY + "2\n", "in.csv:200002: the row"),
    "open quote": ('a,b\n1,"x\n2,y\n3,z\n', "in.csv:2: a quoted value"),
    "quote in quotes": ('a,b\n1,"Bob "B" Li"\n', "in.csv:2: a quoted value"),
    "cp1252": (CLEAN.encode("cp1252"), "in.csv:2: this is not utf-8.*encoding=cp1252"),
    "cp1252 far down": ((MANY + "2,é\n").encode("cp1252"), "in.csv:200002: this is not utf-8"),
    "UTF-16": (CLEAN.encode("utf-16"), "in.csv:1: .*encoding=utf-16"),
    "UTF-16 unmarked": ("a,b\n1,2\n".encode("utf-16-le"), "in.csv:1: .*encoding=utf-16"),
    "wide title": ("From,Ann,Monday\na,b,c,d\n1,2,3,4\n", "header_row=3"),
    "two delimiters": ("a,b;c\n1,2;3\n", "could be ',' or ';'.*--read delimiter=';'"),
    "repeated name": ("id,Name,name \n", 'columns 2 and 3 are both named "name"'),
    "too many columns": (",".join(map(str, range(2001))), "2,001 columns, and the limit is 2,000"),
    "too long": ("a,b\n" + "1,x\n" * 99 + "2," + "x" * MAX_LINE_LENGTH, "in.csv:101: .* limit"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_refusals_name_the_line_and_the_cause(content, message):
    with pytest.raises(MatchlakeError, match=message):
        inspect(content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delimeter": ";"}, 'Unknown option "delimeter". Did you mean "delimiter"'),
        ({"delimiter": ";;"}, "one character"),
        ({"encoding": "klingon"}, "encoding=klingon: name an encoding"),
        ({"encoding": "base64"}, "name an encoding"),
        ({"header_row": "0"}, "header_row=0"),
        ({"header_row": "9"}, "in.csv:9: header_row names a line that holds nothing"),
        ({"format": "xml"}, "'csv', 'parquet'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(MatchlakeError, match=message):
        inspect(CLEAN, **options)


@given(
    st.lists(st.lists(st.text('aé ,;|\t"\r\n\\', max_size=5), min_size=2, max_size=2), max_size=6),
    st.sampled_from(",;\t|"),
)
def test_whatever_a_csv_writer_writes_comes_back(values, delimiter):
    rows = [["id", "a", "b"], *([str(n), *cells] for n, cells in enumerate(values))]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    assert table(text.getvalue()) == rows


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"id": 2', "not valid JSON"),
        (b'{"id": 2} {"id": 3}', "not valid JSON"),
        (b"[1, 2]", "not a JSON object"),
        (b'{"id": "\xe9"}', "not utf-8"),
    ],
)
def test_a_bad_json_line_is_named(line, message):
    with pytest.raises(MatchlakeError, match=f"in.jsonl:3: this is {message}"):
        inspect_json_lines("in.jsonl", io.BytesIO(b'{"id": 1}\n\n' + line + b'\n{"id": 4}\n'))


@pytest.mark.parametrize("delimiter", [",", ", "], ids=["plain", "not plain"])
@pytest.mark.parametrize(
    ("last", "is_footer"),
    [
        (["Total", "", "12.50"], True),
        (["", "GRAND TOTAL:", "$ 12"], True),
        (["Total (2 records)", "", "7"], True),
        (["Gesamtsumme", "-", "3"], True),
        (["Total customers", "", "2"], True),
        (["2 rows", "", ""], True),
        (["Exported by the CRM", "", ""], True),
        (["CUST 009", "", ""], False),
        (["Ann Lee", "", ""], False),
        (["9", "Total", "75001"], False),
        (["Total", "Paris", "75001"], False),
        (["Sumner", "", ""], False),
    ],
)
def test_a_last_row_of_totals_or_a_note_is_noticed(delimiter, last, is_footer):
    content = "".join(f"{delimiter.join(row)}\r\n" for row in [*TABLE, [], last, [""] * 3])
    assert inspect(content)[0].footer_row == (5 if is_footer else None)

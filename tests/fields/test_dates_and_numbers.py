from itertools import product

import pyarrow as pa
import pytest

from matching.fields import dates_and_numbers

DAYS = [
    f"{year}-{month:02}-{day:02}{time}"
    for year, month, day, time in product(
        ("0999", "2023", "2024"),
        range(14),
        (0, 1, 19, 28, 29, 30, 31, 32),
        ("", " 00:00:00", "t23:59:59", " 24:00:00", " 10:60:00"),
    )
]


@pytest.mark.parametrize(
    ("shortcut", "read"),
    [
        (dates_and_numbers.iso_dates, dates_and_numbers.read_date),
        (dates_and_numbers.iso_moments, dates_and_numbers.read_moment),
        (dates_and_numbers.iso_moments, dates_and_numbers.read_sortable),
    ],
)
def test_a_shortcut_gives_what_reading_would(shortcut, read):
    found = dict(zip(DAYS, shortcut(pa.array(DAYS)).to_pylist(), strict=True))
    taken = {text: (value, value) for text, value in found.items() if value}
    assert len(taken) > 300
    assert taken == {text: read(text) for text in taken}


@pytest.mark.parametrize("text", ["3 feb 1980", "03-feb-1980", "feb 3, 1980", "3 february 1980"])
def test_a_month_in_words(text):
    assert dates_and_numbers.read_date(text) == ("1980-02-03", "1980-02-03")
    assert dates_and_numbers.read_date(text.replace("3", "30")) == (None, None)


@pytest.mark.parametrize(
    ("time", "hour"),
    [
        ("12:00 est", 17),
        ("11:00 pst", 19),
        ("12:00 cest", 10),
        ("12:00 gmt", 12),
        ("12:00 cst", 18),
        ("12:00 bst", 11),
        ("20:00 jst", 11),
        ("17:30 ist", 12),
        ("23:00 aedt", 12),
    ],
)
def test_a_named_zone_counts(time, hour):
    assert dates_and_numbers.read_moment(f"2024-06-01 {time}")[0] == f"2024-06-01T{hour}:00:00"


@pytest.mark.parametrize(
    ("text", "number"),
    [("5.25-", "-5.25"), ("$ 5.25 -", "-5.25"), ("(5.25)", "-5.25"), ("-5.25-", None), ("-", None)],
)
def test_a_negative_number_as_a_ledger_writes_it(text, number):
    assert dates_and_numbers.read_number(text)[0] == number

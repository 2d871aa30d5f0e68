"""Values of every type, each with the text that it has."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa

NAN, INFINITY = float("nan"), float("inf")
MOMENT = dt.datetime(2024, 11, 3, 5, 30, 7, 120_000)  # New York has this local time twice.
EVERYTHING = pa.struct(
    [
        ("big", pa.list_(pa.int64())),
        ("ratio", pa.float64()),
        ("paid", pa.decimal128(5, 2)),
        ("at", pa.timestamp("us", "UTC")),
        ("on", pa.date32()),
        ("ok", pa.bool_()),
        ("raw", pa.binary()),
        ("say é", pa.string()),
    ]
)
TIMES = [
    (MOMENT, "2024-11-03 05:30:07.12"),
    (dt.datetime(1900, 1, 10), "1900-01-10 00:00:00"),
    (dt.datetime(9999, 12, 30, 0, 0, 0, 1), "9999-12-30 00:00:00.000001"),
]
TEXTS = {
    "double": (
        pa.float64(),
        [
            (123.0, "123"),
            (-0.0, "0"),
            (0.1 + 0.2, "0.30000000000000004"),
            (0.001, "0.001"),
            (-0.00012, "-1.2E-4"),
            (9999999.5, "9999999.5"),
            (12345678.5, "1.23456785E7"),
            (16175550100.0, "16175550100"),
            (1e20, "1.0E20"),
            (NAN, None),
            (-INFINITY, "-Infinity"),
        ],
    ),
    "float": (pa.float32(), [(1.1, "1.1"), (2.0, "2"), (1e-5, "1.0E-5")]),
    "decimal": (
        pa.decimal128(20, 10),
        [(Decimal(text), text) for text in ("100", "0", "-1.5", "0.00000001")],
    ),
    "whole decimal": (pa.decimal128(20, 0), [(Decimal(100), "100")]),
    "long": (pa.int64(), [(2**63 - 1, "9223372036854775807")]),
    "boolean": (pa.bool_(), [(True, "true")]),
    "date": (pa.date32(), [(dt.date(1980, 2, 1), "1980-02-01")]),
    "binary": (pa.binary(), [(b"\x00\xff", "00FF")]),
    "instant": (pa.timestamp("us", "UTC"), TIMES),
    "local time": (pa.timestamp("us"), TIMES),
    "list": (
        pa.list_(pa.float64()),
        [([1.0, None, 1e7, NAN, 0.0], '[1.0,null,1.0E7,"NaN",0.0]'), ([], "[]")],
    ),
    "map": (
        pa.map_(pa.string(), pa.int64()),
        [([("b", 1), ("a", None)], '{"a":null,"b":1}'), ([], "{}"), ([("c", 2)], '{"c":2}')],
    ),
    "struct": (
        EVERYTHING,
        [
            ({}, "{}"),
            (
                {"big": [2**62 + 1, None], "paid": Decimal("1.5"), "at": MOMENT},
                '{"big":[4611686018427387905,null],"paid":1.50,"at":"2024-11-03T05:30:07.120Z"}',
            ),
            (
                {"on": dt.date(1980, 2, 1), "ok": False, "raw": b"a", "say é": '"é"\n'},
                '{"on":"1980-02-01","ok":false,"raw":"YQ==","say é":"\\"é\\"\\n"}',
            ),
        ],
    ),
}
ROWS = 12


def typed_table():
    """A column for each type, padded with nulls, and a row number as `id`."""
    columns = {name: pa.array(_padded(pairs, 0), kind) for name, (kind, pairs) in TEXTS.items()}
    return pa.table({"id": range(ROWS)} | columns)


def expected_texts():
    return {name: _padded(pairs, 1) for name, (_, pairs) in TEXTS.items()}


def _padded(pairs, side):
    return [None, *(pair[side] for pair in pairs)] + [None] * (ROWS - len(pairs) - 1)

import datetime as dt

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from matching.errors import MatchlakeError
from matching.sources.inputs import read_inputs

ROWS = [
    {
        "id": 1,
        "Last Name": "Lee",
        "born": dt.date(1980, 2, 1),
        "tags": ["a"],
        "home": {"zip": "01"},
    },
    {"id": 2**60, "Last Name": None, "born": None, "tags": [], "home": None},
]
TABLE = pa.Table.from_pylist(ROWS)
POLARS = pl.DataFrame(ROWS)
FORMS = {
    "table": lambda: TABLE,
    "batch": lambda: TABLE.to_batches()[0],
    "reader": TABLE.to_reader,
    "polars": lambda: POLARS,
    "categories": lambda: POLARS.with_columns(pl.col("Last Name").cast(pl.Categorical)),
    "pandas": lambda: pd.DataFrame(ROWS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(spark, form):
    (found,) = read_inputs(spark, FORMS[form]())
    assert [row.asDict(recursive=True) for row in found.frame.collect()] == ROWS


@pytest.mark.parametrize("other", [POLARS.lazy(), POLARS["id"], ROWS, {"id": [1, 2]}, 7])
def test_what_is_no_table_is_refused(spark, other):
    with pytest.raises(MatchlakeError, match="is of the type"):
        read_inputs(spark, other)

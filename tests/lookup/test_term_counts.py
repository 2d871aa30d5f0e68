import pyarrow as pa
import pytest

from matching.fields.frequencies import Frequency
from matching.lookup import term_counts
from matching.lookup.mapped_tables import numbered

TEXTS = ["red fox", None, "red hen", "red fox", "hen"]


@pytest.mark.parametrize(
    ("texts", "by_term", "expected"),
    [
        (TEXTS, False, {"red fox": 2, "red hen": 1, "hen": 1}),
        (TEXTS, True, {"red": 3, "fox": 2, "hen": 2}),
        ([None], False, {}),
        ([], True, {}),
    ],
)
def test_counts_add_up_across_the_parts_of_a_table(monkeypatch, texts, by_term, expected):
    monkeypatch.setattr(term_counts, "_RECORDS_AT_ONCE", 2)
    records = pa.table({"name": pa.array(texts, pa.string())})
    digests, counts = term_counts.count_all(Frequency(("name",), by_term), records)
    wanted = zip(numbered(pa.array(list(expected), pa.string())), expected.values(), strict=True)
    assert list(zip(digests, counts, strict=True)) == sorted(wanted)

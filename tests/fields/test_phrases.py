import pyarrow as pa
import pytest

from matching.fields.phrases import may_hold


@pytest.mark.parametrize(
    ("texts", "locales", "expected"),
    [
        (["2024-01-02", "17.50", "-3"], (), [False, False, False]),
        (["17", "DECEASED"], (), [False, True]),
        (["17", "ＤＥＣＥＡＳＥＤ"], (), [False, True]),
        (["17", "999"], ("deaths: 999",), [False, True]),
        ([], (), []),
    ],
    ids=["numbers", "letters", "wide letters", "a locale's code", "nothing"],
)
def test_the_quick_search_misses_no_listed_phrase(texts, locales, expected):
    assert may_hold(pa.array(texts, pa.string()), locales, "deaths").tolist() == expected

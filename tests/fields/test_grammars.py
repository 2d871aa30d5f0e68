"""Whatever words come in whatever order, the grammars and their comparisons hold."""

import random

import numpy as np
import pyarrow as pa
import pytest

from matching.columns import value_column
from matching.fields.spec import Field
from matching.fields.standardizers import FIELD_TYPES
from matching.fields.values import prepare_field
from matching.scoring.comparators import COMPARATORS, Measure
from tests.fields import pairs

NAMES = pairs.SAME_NAMES + pairs.OTHER_NAMES + pairs.SAME_COMPANIES + pairs.OTHER_COMPANIES
PLACES = pairs.SAME_STREETS + pairs.OTHER_STREETS + pairs.SAME_ADDRESSES
SIGNS = [*',,,,&#/()"-.', "{0:}", "\x1f", "ъ", "²"]
TYPES = [name for name, kind in FIELD_TYPES.items() if kind.grammar]


def jumbled(kind, count):
    """The written examples, and texts of their words in random order."""
    texts = [text for pair in (PLACES if kind in ("street", "address") else NAMES) for text in pair]
    words = [word for text in texts for word in text.split()] + SIGNS * 8
    choose = random.Random(0)
    return texts + [" ".join(choose.choices(words, k=choose.randint(1, 7))) for _ in range(count)]


def prepared(kind, texts):
    spec = Field("f", kind, FIELD_TYPES[kind].parts)
    return pa.table(prepare_field(spec, pa.array(texts, pa.string())))


@pytest.mark.parametrize("kind", TYPES)
def test_a_text_is_read_the_same_in_any_company(kind):
    texts = jumbled(kind, 1500)
    rows = prepared(kind, texts).to_pylist()
    assert prepared(kind, texts[::-1]).to_pylist() == rows[::-1]
    assert [prepared(kind, [text]).to_pylist()[0] for text in texts[::40]] == rows[::40]
    values = [value for row in rows for value in row.values() if isinstance(value, str)]
    assert [value for value in values if value != " ".join(value.split())] == []


@pytest.mark.parametrize("kind", TYPES)
def test_a_similarity_depends_only_on_its_two_values(kind):
    standard = prepared(kind, jumbled(kind, 300))[value_column("f")].drop_null().unique()
    values = standard.to_numpy(zero_copy_only=False)
    using = "whole_address" if kind in ("street", "address") else "whole_name"

    def table(texts):
        places = np.arange(len(texts))
        similarity = COMPARATORS[using].build(texts, Measure(using, field_type=kind))
        return similarity(places[:, None], places[None, :])

    chosen = np.r_[0:120, len(values) - 120 : len(values)]
    whole = table(values[chosen])
    assert ((whole >= 0) & (whole <= 1)).all() and (np.diag(whole) == 1).all()
    assert (whole == whole.T).all()
    assert (table(values[chosen[::-2]]) == whole[::-2, ::-2]).all()


@pytest.mark.parametrize("kind", ["street", "address"])
def test_a_standard_value_is_read_with_the_same_unit(kind):
    """`whole_address` sees only standard values, so a unit lost here would merge two flats."""
    floors = [
        "Top Flat",
        "Penthouse",
        "Ático A",
        "Bajo B",
        "EG links",
        "DG rechts",
        "Rear A",
        "2 A",
    ]
    texts = [f"9 Alder Road, {floor}" for floor in floors]
    texts += [f"Calle Pino 8, {floor}" for floor in floors]
    first = prepared(kind, texts)
    second = prepared(kind, first[value_column("f")].to_pylist())
    units = first[value_column("f", "unit")].to_pylist()
    assert second[value_column("f", "unit")].to_pylist() == units
    assert all(units)


@pytest.mark.parametrize("kind", TYPES)
def test_very_many_words_are_kept_as_they_stand(kind):
    (row,) = prepared(kind, ["Flat 1, Dr " * 20]).to_pylist()
    assert row[value_column("f")] == " ".join(["flat 1 dr"] * 20)

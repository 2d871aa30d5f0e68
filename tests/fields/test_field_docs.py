"""The tables of the pages on names, addresses and locales hold."""

import re

import pyarrow as pa
import pytest

from matching.columns import value_column
from matching.fields.locales import SECTIONS
from matching.fields.spec import Field
from matching.fields.standardizers import FIELD_TYPES
from matching.fields.values import prepare_field
from tests.policy.test_policy_docs import DOCS, table_in
from tests.trials import points_rule, score_of


@pytest.mark.parametrize("page", ["names", "addresses"])
def test_standard_values_and_parts(page):
    text = (DOCS / "policy" / f"{page}.md").read_text().replace("`", "")
    tables = re.findall(r"\| type \| written .*\n.*\n((?:\|.*\n)+)", text)
    rows = [line[2:-2].split(" | ") for table in tables for line in table.splitlines()]
    assert rows
    for kind, written, standard, parts in rows:
        names = FIELD_TYPES[kind].parts
        (row,) = pa.table(prepare_field(Field("f", kind, names), pa.array([written]))).to_pylist()
        found = {name: row[value_column("f", name)] for name in names}
        assert row[value_column("f")] == standard
        assert "; ".join(f"{name}: {part}" for name, part in found.items() if part) == parts


@pytest.mark.parametrize(("page", "kind"), [("names", "name"), ("addresses", "address")])
def test_similarities(page, kind):
    rows = table_in(f"policy/{page}.md", "one | other")
    rule = points_rule({"field": "f", "using": f"whole_{kind}", "weight": 1, "floor": 0})
    found = [[*row[:2], f"{round(score_of({'f': kind}, rule, f=row[:2]), 2):g}"] for row in rows]
    assert found == [row[:3] for row in rows]


def test_every_section_of_a_locale_is_described():
    rows = table_in("policy/locales.md", "for | section")
    assert {name for row in rows for name in row[1].split(", ")} == set(SECTIONS)

"""The policy reference's examples and tables hold, and it names every key."""

import csv
import io
import json
import re
from pathlib import Path

import pyarrow as pa
import pytest
from ruamel.yaml import YAML

import matching
from matching.columns import value_column, window_column
from matching.fields.phonetics import CODES
from matching.fields.standardizers import FIELD_TYPES
from matching.fields.window_keys import CHARACTERS, show_key
from matching.golden.methods import METHODS
from matching.pipeline.in_memory import prepare_records, try_policy
from matching.policy.golden_model import CRITERIA
from matching.policy.structure import json_schema
from matching.scoring.comparators import COMPARATORS
from tests.trials import final_trial, links_of, points_rule, policy_of, score_of, table_of

DOCS = Path(__file__).parents[2] / "docs"
REFERENCE = [DOCS / "policy.md", *sorted(DOCS.glob("policy/*.md"))]
PAGES = [*REFERENCE, DOCS / "outputs.md", *sorted(DOCS.glob("coming-from/*.md"))]
BLOCK = re.compile(r"^```(\w*) ?(.*)\n((?:.*\n)*?)```$", re.MULTILINE)


def examples(pages=PAGES):
    """Each policy, with the named blocks that follow it."""
    for page in pages:
        found, modules = [], {}
        for language, name, text in BLOCK.findall(page.read_text()):
            if language == "yaml":
                found.append((text, dict(modules), {}))
            elif name.endswith(".py"):
                modules[name] = text
            elif name:
                found[-1][2][name] = text
        yield from (pytest.param(*one, id=f"{page.stem}-{n}") for n, one in enumerate(found, 1))


def whole_policy(fragment, folder, overrides):
    """Without passes, every record is in one window."""
    data = {"version": 1, "record": {"id": "id"}} | YAML(typ="base").load(fragment)
    if "passes" not in data:
        data["fields"]["everyone"] = "text"
        data["passes"] = {"everyone": {"window": ["everyone"]}}
    data.setdefault("rules", {"rule": points_rule({"field": "everyone", "weight": 1})})
    return matching.parse_policy(json.dumps(data), folder=str(folder), overrides=overrides)


def shown(value):
    if isinstance(value, float):
        return "" if value != value else f"{round(value, 2):g}"
    return "|".join(value) if isinstance(value, list) else str(value or "")


def output_rows(request, policy, records, name, store):
    if name in ("links", "final_links"):
        trial = try_policy(policy, pa.Table.from_pylist(records))
        links = links_of(trial if name == "links" else final_trial(policy, trial))
        return [
            link | {"left_id": left, "right_id": right} for (left, right), link in links.items()
        ]
    spark = request.getfixturevalue("spark")
    if not store.exists():
        matching.run(policy, spark.createDataFrame(records), store)
    master = "crm" if name == "best_match" else None
    return matching.open_store(store, spark).table(name, master=master).collect()


@pytest.mark.parametrize(("fragment", "modules", "blocks"), list(examples()))
def test_an_example(request, tmp_path, fragment, modules, blocks):
    for name, code in modules.items():
        (tmp_path / name).write_text(code)
    policy = whole_policy(fragment, tmp_path, ())
    for override in blocks.get("overrides", "").splitlines():
        assert whole_policy(fragment, tmp_path, [override]).fingerprint != policy.fingerprint
    tables = {name: list(csv.DictReader(io.StringIO(text))) for name, text in blocks.items()}
    records = [row | {"everyone": "x"} for row in tables.get("input", [])]
    for name in (name for name in tables if name not in ("input", "overrides")):
        found = output_rows(request, policy, records, name, tmp_path / "store")
        columns = list(tables[name][0])
        assert [{key: shown(row[key]) for key in columns} for row in found] == tables[name], name


def table_in(page, header):
    """The rows of the table whose header starts so, without backticks."""
    lines = (DOCS / page).read_text().split(f"\n| {header}")[1].split("\n\n")[0].splitlines()[2:]
    return [[cell.strip().replace("`", "") for cell in line.split("|")[1:-1]] for line in lines]


def test_the_table_of_types():
    rows = table_in("policy/fields.md", "type | written")
    assert [row[0] for row in rows] == list(FIELD_TYPES)
    for kind, written, standard, parts in rows:
        names = FIELD_TYPES[kind].parts
        compare = [{"field": "f", "part": part, "weight": 1} for part in (None, *names)]
        policy = policy_of({"f": kind}, {"rule": points_rule(*compare)})
        (found,) = prepare_records(policy, table_of(f=[written]))[1].to_pylist()
        assert found[value_column("f")] == standard
        present = {part: found[value_column("f", part)] for part in names}
        assert "; ".join(f"{part}: {text}" for part, text in present.items() if text) == parts


def test_the_table_of_similarities():
    rows = table_in("policy/rules.md", "`using` | one")
    assert {row[0] for row in rows} == set(COMPARATORS)
    found = {}
    for using, one, other, *_ in rows:
        rule = points_rule({"field": "f", "using": using, "weight": 1, "floor": 0})
        kind = (*COMPARATORS[using].types, "text")[0].replace("integer", "decimal")
        fields, columns = {"f": kind}, {"f": [one, other]}
        if "@" in one:
            fields = {"name": "full_name", "email": "email", "f": {"of": ["name", "email"]}}
            names, _, emails = zip(one.rpartition(" "), other.rpartition(" "), strict=True)
            columns = {"name": list(names), "email": list(emails)}
        found[using] = f"{round(score_of(fields, rule, **columns), 2):g}"
    assert found == {row[0]: row[3] for row in rows}


def test_the_table_of_window_parts():
    rows, found = table_in("policy/passes.md", "key | of"), {}
    for option, *_ in rows:
        passes = {"one": {"window": [{"field": "f"} | YAML(typ="base").load(option)]}}
        policy = policy_of(
            {"f": "text"}, {"rule": points_rule({"field": "f", "weight": 1})}, passes
        )
        keys = prepare_records(policy, table_of(f=["Anna Marlowe 12"]))[1][window_column(0)][
            0
        ].as_py()
        found[option] = show_key(" ".join(keys) if isinstance(keys, list) else keys)
    assert found == {row[0]: row[1] for row in rows}


def test_the_reference_names_every_key_and_choice():
    text = BLOCK.sub("", "\n".join(page.read_text() for page in REFERENCE))
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", text))))
    sections = [json_schema(), *json_schema()["$defs"].values()]
    keys = {key for section in sections for key in section["properties"]}
    assert keys.union(METHODS, CRITERIA, CHARACTERS, CODES) - named == set()

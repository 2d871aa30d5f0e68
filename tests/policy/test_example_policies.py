"""The policies in conf/ and their schema, with no JVM."""

import csv
import json
from collections import Counter
from pathlib import Path

import jsonschema
import pyarrow as pa
import pytest
from ruamel.yaml import YAML
from typer.testing import CliRunner

from matching.cli.app import app
from matching.columns import split_record_key
from matching.pipeline.in_memory import try_policy
from matching.policy.loading import load_policy
from tests.trials import clusters_of, final_trial

CONF = Path(__file__).parents[2] / "conf"
SCHEMA = json.loads((CONF / "policy.schema.json").read_text())


def as_an_editor_reads(text):
    data = YAML(typ="safe", pure=True).load(text)
    return json.loads(json.dumps(data, default=str))


def test_the_schema_file_is_what_the_command_prints():
    printed = CliRunner().invoke(app, ["schema"]).stdout
    assert json.loads(printed) == SCHEMA, "Run: matchlake schema > conf/policy.schema.json"
    jsonschema.Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("file", sorted(CONF.glob("*.yaml")), ids=lambda file: file.stem)
def test_an_example_is_valid_and_fits_the_schema(file):
    assert load_policy(file).warnings == []
    jsonschema.validate(as_an_editor_reads(file.read_text()), SCHEMA)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("version: 1", "version: 2"),
        ("whole_address", "hole_address"),
        ("take:", "tak:"),
        ("latest", "late"),
    ],
)
def test_the_schema_finds_a_mistake(old, new):
    text = (CONF / "people.yaml").read_text().replace(old, new)
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(as_an_editor_reads(text))


def test_the_commands_take_overrides_and_import(tmp_path):
    check = ["check", str(CONF / "two_sources.yaml"), "--set", "rules.email.thresholds.0.at=70"]
    assert "merging at 70, under 80" in CliRunner().invoke(app, check).output
    options = {
        "matchRulesets": [
            {"weight": 9, "matchRules": [{"entityPropertyPath": "ssn", "matchType": "exact"}]}
        ],
        "thresholds": [{"thresholdName": "same", "action": "merge", "score": 9}],
    }
    (tmp_path / "step.json").write_text(json.dumps(options))
    arguments = [str(tmp_path / "step.json"), "--out", str(tmp_path / "p.yaml"), "--id", "uri"]
    assert "Not carried over" in CliRunner().invoke(app, ["import", "marklogic", *arguments]).output
    assert load_policy(tmp_path / "p.yaml").settings.record.id == "uri"


def tried(name, header, *rows, overrides=()):
    records = [
        {"record_id": str(number), **dict(zip(header.split(), row.split("|"), strict=True))}
        for number, row in enumerate(rows, 1)
    ]
    policy = load_policy(CONF / f"{name}.yaml", overrides)
    return policy, try_policy(policy, pa.Table.from_pylist(records))


def groups(trial):
    return ["".join(cluster) for cluster in clusters_of(trial)]


FAMILY = (
    "first_name last_name street zip dob phone email ssn updated_at",
    "Robert|Lee|5 Elm Rd|01876|3/4/1950|617-555-0142||111-22-3333|",
    "Bob|Lee|5 Elm Road|01876-1234|1950-03-04||bob@example.org||",
    "Ann|Lee|5 Elm Rd|01876|7/1/1952|617-555-0142|||",
    "Robert|Lee|5 Elm Rd|01876|9/9/1981|617-555-0142|||",
    "Lee|Robert|90 Oak Ave|90210|3/4/1950|||111223333|",
    "Tom|Kowalski|5 Elm Rd|01876|3/4/1950||||",
)


def test_people_keeps_relatives_apart_and_follows_a_move():
    assert groups(tried("people", *FAMILY)[1]) == ["125", "3", "4", "6"]


def test_households_and_the_people_within():
    policy, trial = tried("households", *FAMILY)
    assert groups(trial) == ["1234", "5", "6"]
    assert groups(final_trial(policy, trial)) == ["12", "3", "4", "5", "6"]


def test_companies():
    _, trial = tried(
        "companies",
        "name street postal_code tax_id",
        "Acme Tools, Inc.|5 Elm Rd|01876|11-111",
        "The ACME Tools Corporation|5 Elm Road|01876|",
        "Acme Tools Ltd|9 Oak Ave|90210|22-222",
        "IBM|1 Orchard Rd|10504|",
        "International Business Machines Corp.|1 Orchard Road|10504|",
        "Zenith Tools Inc|5 Elm Rd|01876|",
    )
    assert groups(trial) == ["12", "3", "45", "6"]


def test_two_sources_never_joins_two_customers():
    _, trial = tried(
        "two_sources",
        "source first_name last_name street zip email",
        "crm|Robert|Lee|5 Elm Rd|01876|",
        "crm|Bob|Lee|5 Elm Rd|01876|",
        "leads|Bob|Lee|5 Elm Road|01876|",
        overrides=["record.source=source"],
    )
    assert groups(trial) == ["1", "23"]


def read_rows(file):
    with file.open(newline="") as lines:
        return list(csv.DictReader(lines))


def f1(trial, truth_file):
    def pairs(labels):
        return sum(count * (count - 1) / 2 for count in Counter(labels).values())

    truth = dict(row.values() for row in read_rows(truth_file))
    entities = [truth[split_record_key(record)[1]] for record in trial.pivots.index]
    return (
        2
        * pairs(zip(trial.pivots, entities, strict=True))
        / (pairs(trial.pivots) + pairs(entities))
    )


@pytest.mark.parametrize(
    ("name", "data", "truth", "least"),
    [
        ("febrl", "febrl3", "truth.csv", 0.99),
        ("pseudopeople", "pseudopeople", "truth.csv", 0.98),
        ("pseudopeople_households", "pseudopeople", "truth_households.csv", 0.97),
    ],
)
@pytest.mark.long
def test_accuracy_on_public_data(shared, name, data, truth, least):
    folder, policy = shared / "data" / data, load_policy(CONF / f"{name}.yaml")
    trial = try_policy(policy, pa.Table.from_pylist(read_rows(folder / "records.csv")))
    assert f1(trial, folder / truth) >= least
    if policy.settings.final:
        assert f1(final_trial(policy, trial), folder / "truth.csv") >= 0.78

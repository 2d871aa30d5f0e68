import json
from contextlib import suppress

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matching.errors import MatchlakeError
from matching.pipeline.in_memory import try_policy
from matching.policy.golden import column_rule, tags_of
from matching.policy.golden_model import ColumnRule
from matching.policy.importers.marklogic import import_marklogic
from matching.policy.loading import load_policy
from tests.policy.test_policy_mistakes import holders
from tests.trials import clusters_of, links_of

CUSTOM_RULES = """
import pandas as pd

def dob_match(left, right):
    earlier, later = pd.to_datetime(left), pd.to_datetime(right)
    return (earlier == later) | (earlier + pd.DateOffset(years=1) == later)

def custom_match(pairs):
    pass

def merge_dob(values):
    return max((one["value"] for one in values if one["value"]), default=None)
"""

QUICKSTART = {
    "matchOptions": {
        "propertyDefs": {"property": [{"name": ["home"], "localname": ["Street"]}]},
        "algorithms": {
            "algorithm": [
                {"name": "sound", "function": "double-metaphone"},
                {"name": "born", "function": "dob-match", "at": "/own/dob.xqy"},
            ]
        },
        "scoring": {
            "add": [
                {"propertyName": "Family", "weight": "8"},
                {"propertyName": "Zip", "weight": 3},
            ],
            "expand": [
                {"propertyName": "Given", "algorithmRef": "sound", "weight": "6"},
                {"propertyName": "Given", "algorithmRef": "thesaurus", "weight": "7"}
                | {"thesaurus": "/lists/given.xml", "filter": "<qualifier>pet</qualifier>"},
                {"propertyName": "Born", "algorithmRef": "born", "weight": "5"},
                {"propertyName": "Zip", "algorithmRef": "zip-match"}
                | {"zip": [{"origin": 5, "weight": "2"}, {"origin": 9, "weight": "1"}]},
            ],
            "reduce": [{"allMatch": {"property": ["home"]}, "weight": "4"}],
        },
        "thresholds": {"threshold": [{"above": "13", "action": "merge"}, {"above": "9"}]},
    },
    "mergeOptions": {
        "algorithms": {
            "stdAlgorithm": {"timestamp": {"path": "/envelope/instance/Person/Born"}},
            "collections": {
                "onMerge": {"set": {"collection": ["gold"]}, "add": {"collection": [""]}}
            },
        },
        "mergeStrategies": [
            {
                "name": "crm",
                "maxValues": "1",
                "sourceWeights": [{"source": {"name": "crm", "weight": "4"}}],
            }
        ],
        "merging": [
            {"default": "true", "strategy": "crm"},
            {"propertyName": "Given", "maxSources": "2", "length": {"weight": "5"}},
        ],
    },
}


def ruleset(name, weight, *rules, **keys):
    rules = [{"entityPropertyPath": path, "matchType": kind, "options": {}} for path, kind in rules]
    return {"name": name, "weight": weight, "matchRules": rules} | keys


RULESETS = {
    "matchRulesets": [
        ruleset("name", 6, ("Family", "exact"), ("Given", "doubleMetaphone")),
        ruleset("place", 5, ("Street", "exact"), ("Zip", "exact")),
        ruleset("born", "2", ("Born", "exact")),
        ruleset("kin", 1, ("Family", "exact"), ("Street", "exact"), reduce="true"),
    ],
    "thresholds": [
        {"thresholdName": "Same", "action": "merge", "score": 10},
        {"thresholdName": "Maybe", "action": "notify", "score": 6},
    ],
    "mergeRules": [
        {"entityPropertyPath": "Given", "maxValues": "All", "maxSources": "All"}
        | {"priorityOrder": {"sources": [{"sourceName": "web", "weight": 3}], "timeWeight": 2}}
    ],
}
THESAURUS = """<thesaurus><entry><term>margaret</term>
<synonym><term>peg</term><qualifier>pet</qualifier></synonym><synonym><term>greta</term></synonym>
</entry></thesaurus>"""


def imported(folder, options):
    (folder / "options.json").write_text(json.dumps(options))
    (folder / "given.xml").write_text(THESAURUS)
    notes = import_marklogic([folder / "options.json"], folder / "policy.yaml", overwrite=True)
    return load_policy(folder / "policy.yaml"), "\n".join(notes)


def outcome(policy, **changes):
    """The score and action of two records that differ as `changes` say."""
    one = {"Given": "Margaret", "Family": "Kerr", "Street": "1 Ash St", "Zip": "10001"}
    one |= {"Born": "1970-05-05"}
    records = pa.Table.from_pylist([one | {"record_id": "1"}, one | changes | {"record_id": "2"}])
    link = links_of(try_policy(policy, records)).get(("1", "2"))
    return link and (link["score"], link["action"])


def test_quickstart_scores(tmp_path):
    policy, _ = imported(tmp_path, QUICKSTART)
    moved = {"Street": "2 Oak St", "Zip": "20002"}
    assert outcome(policy) == (8 + 3 + 7 - 4, "merge")
    assert outcome(policy, Given="Margret", **moved) == (8 + 6, "merge")
    assert outcome(policy, Given="Peg", **moved) == (8 + 7, "merge")
    assert outcome(policy, Given="Greta", **moved) is None
    assert outcome(policy, Given="Tom", Street="", Zip="10001-0001") == (8 + 2, "notify")


def test_a_custom_rule_is_named_and_then_used_once_it_is_written(tmp_path):
    change = {"Given": "Tom", "Street": "", "Zip": "", "Born": "1971-05-05"}
    policy, notes = imported(tmp_path, QUICKSTART)
    assert all(words in notes for words in ("/own/dob.xqy", "def dob_match(", "custom_rules.py"))
    assert outcome(policy, **change) is None
    (tmp_path / "custom_rules.py").write_text(CUSTOM_RULES)
    policy, notes = imported(tmp_path, QUICKSTART)
    assert "/own/dob.xqy" not in notes
    assert outcome(policy, **change) == (8 + 5, "merge")


def test_quickstart_merging(tmp_path):
    policy, notes = imported(tmp_path, QUICKSTART)
    found = policy.settings
    usual, own = (
        column_rule(found, rule) for rule in (ColumnRule(), found.golden.columns["Given"])
    )
    assert (usual.method, usual.max_values, usual.source_weights) == ("ranked", 1, {"crm": 4})
    assert (own.max_values, own.max_sources, own.length_weight, own.source_weights) == (
        99,
        2,
        5,
        {},
    )
    assert (found.record.updated_at, tags_of(found, "on_merge")) == ("Born", ["gold"])
    for difference in ("the larger of", "counts records", "one direction", "9-vs-5", "its own"):
        assert difference in notes


def test_a_ruleset_pays_only_when_all_its_properties_agree(tmp_path):
    policy, notes = imported(tmp_path, RULESETS)
    assert outcome(policy) == (6 + 5 + 2 - 1, "merge")
    assert outcome(policy, Given="Margret", Born="") == (6 + 5 - 1, "merge")
    assert outcome(policy, Zip="20002") == (6 + 2 - 1, "notify")
    assert outcome(policy, Family="Shaw") == (5 + 2, "notify")
    assert outcome(policy, Family="Shaw", Zip="") is None
    assert policy.settings.golden.columns["Given"].source_weights == {"web": 3}
    assert "`timeWeight` in merging Given" in notes


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{", "not valid JSON"),
        ("[]", "holds no match or merge options"),
        (json.dumps(QUICKSTART["mergeOptions"]), "no match options"),
        (json.dumps(RULESETS | {"thresholds": []}), "should hold a threshold"),
        (
            json.dumps(RULESETS).replace('"2"', '"two"'),
            "matchRulesets/2/weight should hold a number",
        ),
        (json.dumps(RULESETS | {"thresholds": [{"score": 99}]}), "No threshold can be reached"),
    ],
    ids=range(6),
)
def test_bad_options_write_nothing(tmp_path, text, words):
    (tmp_path / "options.json").write_text(text)
    with pytest.raises(MatchlakeError, match=words):
        import_marklogic([tmp_path / "options.json"], tmp_path / "policy.yaml")
    assert not (tmp_path / "policy.yaml").exists()


def test_an_existing_policy_is_kept(tmp_path):
    imported(tmp_path, RULESETS)
    with pytest.raises(MatchlakeError, match="--force"):
        import_marklogic([tmp_path / "options.json"], tmp_path / "policy.yaml")


@settings(max_examples=60)
@given(st.randoms(use_true_random=True))
def test_damaged_options_give_a_policy_or_a_plain_message(tmp_path_factory, random):
    options = json.loads(json.dumps(random.choice([QUICKSTART, RULESETS])))
    holder = random.choice([one for one in holders(options) if one])
    key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    holder[key] = random.choice([None, "", [""], "a\nb: c", "null", -1, [[1]], {"a": 1}, True])
    with suppress(MatchlakeError):
        policy, _ = imported(tmp_path_factory.mktemp("damaged"), options)
        assert policy.plan().rules


@pytest.mark.parametrize("flow", ["persons.v5.0.4.flow.json", "persons.v5.2.7.flow.json"])
def test_the_seven_pairs_of_marklogics_own_example(shared, tmp_path, flow):
    folder = shared / "examples/marklogic"
    (tmp_path / "custom_rules.py").write_text(CUSTOM_RULES)
    files = [folder / "quickstart" / flow, folder / "persons/nicknames.xml"]
    import_marklogic(files, tmp_path / "policy.yaml")
    persons = [
        {"record_id": file.stem, "SSN": None, "DateOfBirth": None, "ZipCode": None}
        | json.loads(file.read_text())
        for file in (folder / "persons").glob("*.json")
    ]
    trial = try_policy(load_policy(tmp_path / "policy.yaml"), pa.Table.from_pylist(persons))
    merged = ["ssn-match", "first-name-synonym", "first-name-double-metaphone"]
    merged += ["last-name-plus-zip-boost", "last-name-dob-custom"]
    expected = dict.fromkeys(merged, (20, "merge")) | {
        "last-name-address-reduce": (15, "notify"),
        "last-name-slight-match": (5, "custom_rules:custom_match"),
    }
    assert {pair: (link["score"], link["action"]) for pair, link in links_of(trial).items()} == {
        (f"{name}1", f"{name}2"): result for name, result in expected.items()
    }
    assert sorted(map(len, clusters_of(trial))) == [1] * 4 + [2] * 5


@pytest.mark.parametrize(
    ("files", "column"),
    [
        (["rulesets/match-persons.step.json", "rulesets/merge-persons.step.json"], "DateOfBirth"),
        (["quickstart/CustomerMastering.v5.0.4.flow.json"], "postal"),
        (
            ["rulesets/match-persons.step.json", "quickstart/merge-options-with-strategies.json"],
            "PersonName",
        ),
    ],
)
def test_marklogics_other_examples(shared, tmp_path, files, column):
    import_marklogic([shared / "examples/marklogic" / name for name in files], tmp_path / "p.yaml")
    found = load_policy(tmp_path / "p.yaml").settings
    rule = column_rule(found, found.golden.columns[column])
    assert (rule.method, rule.max_values) == ("ranked", 1) and rule.length_weight >= 8

"""Users' functions on executors, and policies that only the data shows to be wrong."""

import json
import shutil
import sys

import pytest

import matching
from matching import ActionError, MatchlakeError, PolicyError

POLICY = """\
version: 1
record: {id: id}
fields:
  card: identifier
  city: text
rules:
  last_four:
    compare: [{field: card, using: "shop_rules:same_ending", weight: 100}]
    thresholds: [{at: 100, action: merge}, {at: 50, action: "shop_rules:tell"}]
    floor: 0
passes:
  city: {window: [city]}
golden:
  columns:
    visits: {method: "shop_rules:double_sum"}
"""
RULES = """
import json
from pathlib import Path

from shop_helpers import ending

def same_ending(left, right):
    return (ending(left, 4) == ending(right, 4)) / 2 + (ending(left, 2) == ending(right, 2)) / 2

def double_sum(values):
    return 2 * sum(one["value"] for one in values)

def tell(pairs):
    rows = [[row.left_id, row.right_id, row.score] for row in pairs.collect()]
    Path(__file__).with_name("told.json").write_text(json.dumps(sorted(rows)))

def throws(*arguments):
    raise ValueError(str(arguments))

def a_word(values):
    return "secret"
"""
HELPERS = "def ending(values, length):\n    return values.str[-length:]\n"


ROWS = [("1", "secret-3456", "Oslo", 1), ("2", "xx12-3456", "Oslo", 2), ("3", "9956", "Oslo", 4)]
SCHEMA = "id string, card string, city string, visits int"


@pytest.fixture(scope="module")
def cards(spark):
    return spark.createDataFrame(ROWS, SCHEMA)


@pytest.fixture(scope="module")
def folder(cards, tmp_path_factory):
    """A policy with its modules, which no executor can import, and the store of one run."""
    folder = tmp_path_factory.mktemp("own")
    for name, text in (
        ("policy.yaml", POLICY),
        ("shop_rules.py", RULES),
        ("shop_helpers.py", HELPERS),
    ):
        (folder / name).write_text(text)
    matching.run(folder / "policy.yaml", cards, folder / "store")
    return folder


def commits(folder):
    return sorted(folder.glob("store/*/_delta_log/*.json"))


def test_a_comparison_a_method_and_an_action(spark, folder):
    golden = matching.open_store(folder / "store", spark).table("golden_records").collect()
    assert sorted((row.id, row.visits) for row in golden) == [("1", 6), ("3", 8)]
    assert json.loads((folder / "told.json").read_text()) == [["1", "3", 50], ["2", "3", 50]]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        (
            "rules.last_four.compare.0.using=shop_rules:throws",
            "throws.* ValueError at shop_rules.py:18",
        ),
        (
            "golden.columns.visits.method=shop_rules:throws",
            "throws.* ValueError at shop_rules.py:18",
        ),
        (
            "golden.columns.visits.method=shop_rules:a_word",
            "a_word.* must return a value of type int",
        ),
    ],
    ids=["comparison", "method", "wrong type"],
)
def test_a_failing_function_is_named_and_changes_nothing(cards, folder, override, message):
    before = commits(folder)
    with pytest.raises(MatchlakeError, match=f'The function "shop_rules:{message}') as failure:
        matching.run(folder / "policy.yaml", cards.limit(2), folder / "store", overrides=[override])
    assert "secret" not in str(failure.value)
    assert before and commits(folder) == before


def test_a_failing_action_leaves_its_run_published(spark, cards, folder, tmp_path):
    overrides = ["rules.last_four.thresholds.1.action=shop_rules:throws"]
    with pytest.raises(ActionError, match=r"was published.*shop_rules:throws"):
        matching.run(folder / "policy.yaml", cards, tmp_path, overrides=overrides)
    assert matching.open_store(tmp_path, spark).runs()[-1].records == 3


def test_a_store_can_be_read_where_its_functions_are_missing(spark, folder, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "shop_rules")
    shutil.move(folder / "shop_rules.py", tmp_path)
    try:
        store = matching.open_store(folder / "store", spark)
        assert store.table("survivors").count() == 2
        with pytest.raises(MatchlakeError, match='needs the function "shop_rules:same_ending"'):
            store.export("clusters", tmp_path / "clusters.csv")
        with pytest.raises(PolicyError, match=r"policy\.yaml:8: .*cannot be imported"):
            matching.run(None, None, folder / "store", spark=spark)
    finally:
        shutil.move(tmp_path / "shop_rules.py", folder)


def refusal(cards, folder, *changes):
    text = POLICY
    for old, new in changes:
        text = text.replace(old, new, 1)
    policy = matching.parse_policy(text, "p.yaml", str(folder))
    with pytest.raises(PolicyError) as failure:
        matching.run(policy, cards, folder / "refused")
    assert not list((folder / "refused").glob("*/_delta_log"))
    return str(failure.value).splitlines()


def test_all_that_cannot_be_read_is_refused_at_once_with_its_line(jvm, folder):
    cards = jvm.createDataFrame(ROWS, SCHEMA)
    changes = [
        ("card: identifier", "card: {column: cart}"),
        ("city: text", "city: {from: upper(citty)}"),
        ("window: [city]", "window: [{from: max(city)}]"),
        ("golden:", "golden:\n  pick: [{highest: 'visits +'}]"),
        ("visits: {method:", "visit: {method:"),
        ('sum"}\n', 'sum"}\n    other: {from: nothing(visits), lowest: nowhere}\n'),
    ]
    messages = refusal(cards, folder, *changes)
    assert [int(message.split(":")[1]) for message in messages] == [4, 5, 12, 14, 16, 17, 17]
    assert 'Did you mean "card"?' in messages[0] and "`citty`" in messages[1]


def test_adding_text_is_refused_with_its_line(cards, folder):
    change = ('{method: "shop_rules:double_sum"}', "{method: add, from: upper(city)}")
    (message,) = refusal(cards, folder, change)
    assert message.startswith('p.yaml:15: golden column "visits": only numbers can be added')

"""Rules, passes and guards on a few records, with no JVM."""

from pathlib import Path

import pyarrow as pa
import pytest

from matching.columns import window_column
from matching.fields.window_keys import show_key
from matching.pipeline.in_memory import try_policy
from matching.policy.loading import load_policy
from tests.trials import clusters_of, links_of, points_rule, policy_of, score_of, table_of

TEXTS = {"a": "text", "b": "text"}


def percent_rule(*compare, at=1, **keys):
    return {"compare": compare, "thresholds": [{"at": at, "action": "merge"}]} | keys


def exact(field, weight, **keys):
    return {"field": field, "weight": weight} | keys


def households(third_ssn):
    rows = [
        ("John Smith", "5 Main St", "01876", "000904598"),
        ("John T Smith", "5 Main St", "01876", "000000000"),
        ("Jane Smith", "5 Main St", "01876", third_ssn),
        ("Jane Jones", "5 Main St", "01876", "000578398"),
        ("Judy Jones", "5 Main St", "01876", ""),
        ("Jane Jones", "25 Elm Rd", "01754", "000578398"),
        ("Jane Jones", "25 Elm Rd", "01754", "000000000"),
        ("John Smith", "16 Linnell Cir", "01543", "000904598"),
    ]
    names = ["record_id", "name", "address", "postal_code", "ssn"]
    table = pa.table([list("12345678"), *map(list, zip(*rows, strict=True))], names=names)
    return try_policy(load_policy(Path(__file__).parents[2] / "conf/multi_match.yaml"), table)


def test_the_links_of_two_passes_are_united():
    trial = households("")
    keys = [show_key(key) for key in trial.prepared[window_column(0)].to_pylist()]
    assert keys == ["018MNSM"] * 3 + ["018MNJO"] * 2 + ["017ELJO"] * 2 + ["015LNSM"]
    passes = {"".join(pair): link["pass"] for pair, link in links_of(trial).items()}
    by_address = dict.fromkeys(["12", "13", "23", "45", "67"], "address")
    assert passes == by_address | {"18": "ssn", "46": "ssn"}
    assert clusters_of(trial) == [list("1238"), list("4567")]
    assert clusters_of(households("000578398")) == [list("12345678")]


@pytest.mark.parametrize(("edits", "score"), [(30, 82), (40, 76), (41, 40)])
def test_percent_scoring_and_its_floor(edits, score):
    rule = percent_rule(exact("a", 60, using="levenshtein"), exact("b", 40))
    names = ["x" * 100, "y" * edits + "x" * (100 - edits)]
    assert score_of(TEXTS, rule, a=names, b=["Oslo", "Oslo"]) == score


def test_six_smiths():
    rule = percent_rule(exact("a", 100, using="levenshtein"), at=82.5)
    names = ["SMITH", "SMYTH", "SMYTHE", "SMITT", "SMITS", "SMITH"]
    trial = try_policy(policy_of({"a": "surname"}, {"rule": rule}), table_of(a=names))
    assert clusters_of(trial) == [["1", "6"], ["2", "3"], ["4"], ["5"]]
    assert round(links_of(trial)["2", "3"]["score"], 2) == 83.33


def test_a_threshold_is_inclusive_in_spite_of_floating_point():
    rule = points_rule(exact("a", 0.7), exact("b", 0.1), at=0.8)
    assert 0.7 + 0.1 < 0.8 == score_of(TEXTS, rule, a=["x", "x"], b=["y", "y"])


@pytest.mark.parametrize(("a", "score"), [(["x", "X"], 5), (["x", "y"], None), (["", ""], None)])
def test_required(a, score):
    rule = points_rule({"field": "a", "required": True}, exact("b", 5))
    assert score_of(TEXTS, rule, a=a, b=["y", "y"]) == score


@pytest.mark.parametrize(
    ("levels", "other", "points"),
    [
        ({0.9: 6, 1.0: 10, "else": -4}, "robert", 10),
        ({0.9: 6, 1.0: 10, "else": -4}, "roberta", 6),
        ({0.9: 6, 1.0: 10, "else": -4}, "bob", -4),
        ({0.9: 6, 1.0: 10, "else": -4}, "", 0),
        ({"synonym": 7, 0.5: 2, 0.9: 6, "exact": 10}, "robert", 10),
        ({"synonym": 7, 0.5: 2, 0.9: 6, "exact": 10}, "bob", 7),
        ({"synonym": 7, 0.5: 2, 0.9: 6, "exact": 10}, "robertt", 6),
        ({"edits 2": 3, "edits 1": 6}, "robret", 6),
        ({"edits 2": 3, "edits 1": 6}, "robe", 3),
    ],
)
def test_the_highest_level_reached_counts(levels, other, points):
    rule = points_rule({"field": "a", "using": "jaro_winkler", "levels": levels}, exact("b", 1))
    assert score_of(TEXTS, rule, a=["robert", other], b=["y", "y"]) == points + 1


@pytest.mark.parametrize(("b", "score"), [(["y", "y"], 6), (["y", "z"], 10), (["", ""], 10)])
def test_reduce(b, score):
    rule = points_rule(exact("a", 10), reduce=[{"fields": ["a", "b"], "weight": 4}])
    assert score_of(TEXTS, rule, a=["x", "x"], b=b) == score


@pytest.mark.parametrize(
    ("blanks", "b", "score"),
    [
        ({}, ["", ""], 60),
        ({"both_blank": 1}, ["", ""], 100),
        ({"both_blank": 1}, ["y", ""], 60),
        ({"one_blank": 0.5}, ["y", ""], 80),
        ({"one_blank": "skip"}, ["y", ""], 100),
        ({"one_blank": "skip"}, ["y", "z"], 60),
    ],
)
def test_blanks(blanks, b, score):
    rule = percent_rule(exact("a", 60), exact("b", 40, **blanks))
    assert score_of(TEXTS, rule, a=["x", "x"], b=b) == score


def test_blanks_alone_never_match():
    lenient = {"one_blank": 1, "both_blank": 1}
    rule = percent_rule(exact("a", 60, **lenient), exact("b", 40, **lenient))
    assert score_of(TEXTS, rule, a=["x", ""], b=["", ""]) is None


@pytest.mark.parametrize(
    ("a", "b", "score"),
    [
        (["ann", "lee"], ["lee", "ann"], 100),
        (["ann", "lee"], ["lee", "bob"], 0),
        (["ann", "ann"], ["lee", "ray"], 50),
        (["ann", ""], ["", "ann"], 50),
        (["ann", "lee"], ["", "ann"], 50),
    ],
)
def test_swapped_fields(a, b, score):
    rule = percent_rule(exact("a", 50, swap="b"), exact("b", 50, swap="a"), at=0)
    assert score_of(TEXTS, rule, a=a, b=b) == score


def test_a_composite_takes_one_weight_or_one_for_each_member():
    fields, names = TEXTS | {"c": {"of": ["a", "b"]}}, {"a": ["ann", "lee"], "b": ["lee", "ann"]}
    assert score_of(fields, percent_rule(exact("c", 100)), **names) == 100
    rule = percent_rule({"field": "c", "weights": {"a": 30, "b": 70}})
    assert score_of(fields, rule, a=["ann", "bob"], b=["lee", "lee"]) == 70


def test_a_rare_value_counts_for_more():
    rule = points_rule(exact("a", 10, term_frequency=1), at=1)
    names = ["rare"] * 2 + ["common"] * 7
    links = links_of(try_policy(policy_of({"a": "text"}, {"rule": rule}), table_of(a=names)))
    assert (links["1", "2"]["score"], links["3", "4"]["score"]) == (12, 10)


def test_the_strongest_action_wins_then_the_score_then_the_earlier_rule():
    notify = points_rule(exact("a", 90), thresholds=[{"at": 1, "action": "notify"}])
    rules = {
        "notify": notify,
        "low": points_rule(exact("a", 5)),
        "high": points_rule(exact("a", 6)),
        "again": points_rule(exact("a", 6)),
    }
    (link,) = links_of(try_policy(policy_of({"a": "text"}, rules), table_of(a=["x", "x"]))).values()
    assert (link["rule"], link["action"], link["score"]) == ("high", "merge", 6)


def test_only_the_highest_threshold_applies_and_notify_links_nothing():
    thresholds = [{"at": 9, "action": "notify", "name": "Too good"}, {"at": 1, "action": "merge"}]
    policy = policy_of({"a": "text"}, {"rule": points_rule(exact("a", 9), thresholds=thresholds)})
    trial = try_policy(policy, table_of(a=["x", "x"]))
    assert links_of(trial)["1", "2"]["threshold"] == "Too good"
    assert clusters_of(trial) == [["1"], ["2"]]


def test_a_smith_without_a_given_name_does_not_join_john_to_mary():
    rule = percent_rule(exact("a", 40, one_blank="skip"), exact("b", 60), at=100)
    records = table_of(a=["John", "", "Mary"], b=["Smith"] * 3)
    assert len(clusters_of(try_policy(policy_of(TEXTS, {"rule": rule}), records))) == 1
    guarded = try_policy(policy_of(TEXTS, {"rule": rule}, guards={"no_conflict": ["a"]}), records)
    assert clusters_of(guarded) == [["1"], ["2"], ["3"]]
    cut = links_of(guarded)["2", "3"]
    assert (cut["action"], cut["reason"]) == ("cut", "ambiguous")


def test_an_oversized_window_is_a_sorted_neighbourhood():
    rule = percent_rule(exact("a", 100, using="levenshtein"), at=80)
    policy = policy_of({"a": "text"}, {"rule": rule}, max_window=3, neighbours=1)
    trial = try_policy(policy, table_of(a=["smith", "adams", "smyth", "edams", "baker"]))
    assert list(links_of(trial)) == [("1", "3")]
    assert trial.pairs == {"everyone": 4}


def test_no_records():
    policy = policy_of({"a": "text"}, {"rule": points_rule(exact("a", 1, term_frequency=1))})
    trial = try_policy(policy, table_of(a=["x"]).slice(0, 0))
    assert trial.links.empty and trial.pivots.empty

"""`init` and `evaluate` on Spark. The learner itself is tested in test_learning.py."""

import json

import pytest

import matching
from benchmarks.labelled import Labelled
from matching.errors import MatchlakeError
from matching.learning.stage import estimating, sampling
from matching.policy.loading import parse_policy
from tests.stores import contacts, frame_of, people

# a, b and c share a phone, d and e a name; f and g are alone.
RECORDS = "a Ann 1 -; b Ann 1 -; c Cy 1 -; d Di 2 -; e Di 3 -; f Dee 4 -; g Gus 5 -"
TRUTH = "a A; b A; c C; d D; e D; f D"


def truth_of(spark, text, columns=("record_id", "entity_id")):
    return people(spark, text, list(columns))


@pytest.fixture(scope="module")
def store(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluated")
    matching.run(contacts(), people(spark, RECORDS), folder)
    return matching.open_store(folder)


@pytest.fixture(scope="module")
def found(spark, store):
    return store.evaluate(truth_of(spark, TRUTH))


def test_figures_count_only_the_records_that_the_truth_names(found):
    assert (found.records, found.labelled, found.clusters, found.entities) == (7, 6, 4, 3)
    assert (found.true_pairs, found.false_pairs, found.missed_pairs) == (4, 2, 3)
    assert vars(found.pairwise) == pytest.approx({"precision": 1 / 3, "recall": 1 / 4, "f1": 2 / 7})
    assert found.b_cubed.precision == pytest.approx((2 / 3 + 2 / 3 + 1 / 3 + 3) / 6)
    assert found.b_cubed.recall == pytest.approx((3 + 3 / 3) / 6)


def test_each_pass_has_its_share_of_the_true_pairs(found):
    shares = {one.name: (one.share, one.alone) for one in found.passes}
    assert shares == {"phone": (0.25, 0), "email": (0, 0), "name": (0.5, 0.25)}
    assert found.in_no_window == 0.5


def test_the_sweep_clusters_again_at_each_threshold(found):
    swept = {one.threshold: (one.current, one.precision, one.recall) for one in found.sweep}
    assert swept[1] == (False, 0.5, 0.5)
    assert swept[2] == (True, found.pairwise.precision, found.pairwise.recall)
    assert swept[3] == (False, 1, 0.25)


def test_the_worst_mistakes_are_explained(found):
    (merge,), (miss,) = found.false_merges, found.misses
    assert (merge.records, merge.wrong_pairs, merge.example.right[1]) == (3, 2, "c")
    assert "scores them 2 and merges" in merge.example.verdict
    assert (miss.key, miss.wrong_pairs) == ("D", 3)
    assert "scores them 1 and asks for review" in miss.example.verdict
    assert json.loads(json.dumps(found.as_dict()))["misses"][0]["verdict"] == miss.example.verdict


@pytest.mark.parametrize(
    ("truth", "options", "message"),
    [
        ("x A", {}, "names none of the records"),
        ("a A; a B", {}, 'puts record "a" in 2 entities'),
        ("a A", {"entity": "person"}, 'no column "person"'),
        ("a A", {"key": "final_key"}, "no `final` section"),
    ],
)
def test_a_truth_that_cannot_be_used(spark, store, truth, options, message):
    with pytest.raises(MatchlakeError, match=message):
        store.evaluate(truth_of(spark, truth), **options)


def test_a_final_key_and_ids_that_two_sources_share(spark, tmp_path):
    same_name = "{compare: [{field: name, weight: 100}], thresholds: [{at: 100, action: merge}]}"
    policy = contacts(f"rules.person={same_name}", "final={rules: [person]}")
    inputs = {"crm": people(spark, "1 Ann 1 -; 2 Cy 1 -"), "web": people(spark, "1 Ann 1 -")}
    matching.run(policy, inputs, tmp_path)
    store = matching.open_store(tmp_path)
    truth = truth_of(spark, "1 crm A; 2 crm C; 1 web A", ("id", "source", "entity_id"))
    found = store.evaluate(truth, key="final_key")
    assert found.pairwise.f1 == 1
    assert [one.f1 for one in found.sweep if one.current] == [1]
    with pytest.raises(MatchlakeError, match="Give it a `source` column"):
        store.evaluate(truth.drop("source"))


def test_a_large_table_is_learned_from_a_bounded_sample(spark, monkeypatch):
    for name, rows in (("WHOLE_TABLE", 1000), ("UNIFORM_ROWS", 500), ("WINDOW_ROWS", 1000)):
        monkeypatch.setattr(sampling, name, rows)
    sizes, collect = [], sampling.in_fixed_order
    monkeypatch.setattr(sampling, "in_fixed_order", lambda r: sizes.append(len(r)) or collect(r))
    table = Labelled.generated(6000)
    frame = frame_of(spark, table.records.values.tolist(), list(table.records))
    assert table.accuracy(matching.init(frame, id="record_id")).f1 > 0.97
    assert max(sizes) < 1600


def test_hints_and_labels_reach_the_learner(spark, store):
    table = Labelled.generated(300).records
    table.loc[:2, "record_id"] = ["a", "b", "g"]
    frame = frame_of(spark, table.values.tolist(), list(table)).selectExpr("*", "array(1) AS tags")
    with pytest.raises(MatchlakeError, match="no stewards' decisions"):
        matching.init(frame, id="record_id", decisions=store.location)
    store.reject("a", "g")
    policy = matching.init(
        frame,
        id="Record_ID",
        exclude=["SSN"],
        types={"zip": "postal_code"},
        truth=truth_of(spark, "a A; b B"),
        decisions=store.location,
    )
    assert "# Left out ssn: as asked." in policy.text
    assert "# Left out tags: structures" in policy.text
    assert "2 labelled records and 1 judged pair" in " ".join(policy.text.split("\n# "))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id": "ident"}, 'has no column "ident"'),
        ({"id": "name"}, "Record ids are repeated"),
        ({"exclude": ["fone"]}, 'Did you mean "phone"'),
        ({"types": {"name": "surnam"}}, 'Did you mean "surname"'),
        ({"entity": "people"}, "no kind of entity"),
        ({}, "7 records are too few"),
    ],
)
def test_mistakes_in_asking(spark, options, message):
    with pytest.raises(MatchlakeError, match=message):
        matching.init(people(spark, RECORDS), **{"id": "id"} | options)


HOUSEHOLD_RULE = """
version: 1
record: {id: record_id}
fields: {last_name: surname, street: street}
rules:
  home:
    compare: [{field: last_name, weight: 50}, {field: street, weight: 50}]
    thresholds: [{at: 100, action: merge}]
passes: {home: {window: [street]}}
"""


@pytest.mark.parametrize("is_learned", [True, False])
@pytest.mark.long
def test_a_run_is_estimated_with_no_labels(spark, tmp_path, monkeypatch, is_learned):
    """The written policy merges households, and only some of its clusters are drawn."""
    monkeypatch.setattr(estimating, "CLUSTERED_ROWS", 5000 if is_learned else 1500)
    table = Labelled.generated(1500)
    frame = frame_of(spark, table.records.values.tolist(), list(table.records))
    policy = table.learn() if is_learned else parse_policy(HOUSEHOLD_RULE)
    matching.run(policy, frame, tmp_path)
    found = matching.open_store(tmp_path).evaluate().as_dict()
    low, high = found["pairwise"]["precision_interval"]
    assert low <= table.accuracy(policy).precision <= high
    assert round(high - low, 2) <= 0.05 if is_learned else high < 0.75
    assert "dob and ssn" in found["basis"]


def test_a_run_of_a_few_records_cannot_be_estimated(store):
    found = store.evaluate()
    assert (found.merged_pairs, found.pairwise.precision_interval) == (3, (0, 1))

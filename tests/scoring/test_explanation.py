import pyarrow as pa
import pytest

from matching.columns import record_key
from matching.demo.customers import generate_customers
from matching.outputs.explanation import mark_differences
from matching.pipeline.in_memory import prepare_records
from matching.policy.loading import parse_policy
from matching.web.workbench import listings
from matching.web.workbench.tuning import TuningSample

POLICY = """
version: 1
record: {id: id}
fields: {name: text, city: text, code: identifier, born: date}
rules:
  alike:
    compare:
      - {field: name, using: levenshtein, weight: 60}
      - {field: city, weight: 40}
    thresholds: [{at: 85, action: merge}, {at: 80, action: notify}]
  coded:
    scoring: points
    compare:
      - {field: code, required: true}
      - {field: name, using: levenshtein, levels: {1.0: 10, 0.9: 6, else: -4}}
    reduce: [{fields: [city], weight: 5}]
    thresholds: [{at: 10, action: merge}]
passes:
  city: {window: [{field: city, take: 3}], rules: [alike]}
  code: {window: [code], rules: [coded]}
"""
RECORDS = [
    ("a", "abcdefghij", "Leeds", "7", "1990-01-02"),
    ("b", "abcdefghXX", "LEEDS", "7", "never"),
    ("c", "abcdefXXXX", "Leeds", None, None),
    ("d", "abcdefghij", "York", "8", None),
    ("e", "abcdeYYYYY", "Leeds", None, None),
    ("f", "abcdefgZZZ", "Leeds", None, None),
]
PEOPLE = """
version: 1
record: {id: record_id}
fields: {first_name: given_name, last_name: surname, dob: date, zip: postal_code, email: email}
rules:
  person:
    scoring: points
    compare:
      - {field: first_name, using: jaro_winkler, swap: last_name, levels: {1: 6, 0.9: 4, else: -3}}
      - {field: last_name, levels: {1: 6, else: -2}, term_frequency: 0.5}
      - {field: dob, using: levenshtein, weight: 8, one_blank: 0.5}
    reduce: [{fields: [last_name, zip], weight: 2}]
    thresholds: [{at: 15, action: merge}, {at: 11, action: notify}]
  contact:
    compare:
      - {field: email, using: tfidf, grams: 3, weight: 50, one_blank: skip, both_blank: skip}
      - {field: first_name, using: levenshtein, weight: 50}
    thresholds: [{at: 90, action: merge}]
passes:
  zip: {window: [zip]}
  born: {window: [dob]}
"""


def sample_of(text, table):
    policy = parse_policy(text)
    prepared = prepare_records(policy, table)[1]
    for name in table.schema.names:
        prepared = prepared.append_column(name, table[name])
    return policy, TuningSample(policy, prepared, table.num_rows)


def small_sample(text=POLICY, records=RECORDS):
    names = ["id", "name", "city", "code", "born"]
    return sample_of(text, pa.table(list(map(list, zip(*records, strict=True))), names))


def explain(left, right, text=POLICY):
    policy, sample = small_sample(text)
    return sample.explain(policy, None, record_key("default", left), record_key("default", right))


def ids(listing):
    groups = [listing.group(position) for position in range(listing.count)]
    return ["".join(key[-1] for key, *_ in group.members) for group in groups]


def test_each_comparison_shows_its_similarity_and_points():
    alike, coded = explain("a", "b").rules
    assert [(one.similarity, one.points) for one in alike.comparisons] == [(0.8, 48), (1, 40)]
    assert (alike.score, alike.reached.action) == (88, "merge")
    assert [(one.note, one.points) for one in coded.comparisons] == [
        ("agrees", 0),
        ("no level reached", -4),
    ]
    assert [(one.reason, one.points) for one in coded.adjustments] == [("same city", -5)]
    assert (coded.score, coded.reached) == (-9, None)


def test_values_are_shown_as_given_and_as_standardized():
    _, city, _, born = explain("a", "b").fields
    assert (city.right.given, city.right.standard) == ("LEEDS", "leeds")
    assert (born.right.given, born.right.state) == ("never", "invalid")


def test_a_similarity_under_the_floor_earns_nothing_and_says_so():
    name = explain("a", "e").rules[0].comparisons[0]
    assert (name.similarity, name.points, name.note) == (0.5, 0, "under the floor of 0.6")


def test_records_in_no_common_window_are_told_why():
    assert [one.why_not for one in explain("c", "d").windows] == [
        "the keys differ: LEE and YOR",
        "no code in c",
    ]
    assert explain("a", "b").windows[0].shared == ("LEE",)
    assert explain("a", "d").rules[1].off == "code must agree"


def test_a_pair_joined_through_a_third_record_shows_the_chain():
    found = explain("c", "a")
    assert [(link.left[1], link.right[1], link.score) for link in found.chain] == [
        ("c", "b", 88),
        ("b", "a", 88),
    ]
    assert found.verdict == (
        'In one cluster, through a chain of 2 links. Rule "alike" scores them 76, under its '
        "lowest threshold of 80."
    )


def test_a_good_score_that_no_pass_saw_is_named_as_such():
    found = explain("a", "b", POLICY.replace("{field: city, take: 3}", "name"))
    assert "no pass that runs it has them in one window" in found.verdict


def test_a_link_cut_by_a_guard_names_the_guard():
    found = explain("a", "b", POLICY + "guards: {no_conflict: [name]}")
    assert "Their link was cut by the guard no_conflict: name. Joined, their" in found.verdict


def test_columns_that_no_field_reads_are_shown_apart():
    (born,) = explain("a", "b", POLICY.replace(", born: date", "")).others
    assert (born.field, born.right.given) == ("born", "never")


def test_every_link_is_explained_by_its_own_rule_and_points_that_add_up():
    policy, sample = sample_of(PEOPLE, pa.Table.from_pandas(generate_customers(300, seed=3)))
    links = sample.outcome(policy, None).links.query("action != 'near'")
    assert set(links["rule"]) == {"person", "contact"}
    for link in links.head(80).itertuples():
        best = sample.explain(policy, None, link.left, link.right).best
        assert (best.rule, best.score, best.reached.action) == (link.rule, link.score, link.action)
        parts = [one.points or 0 for one in (*best.comparisons, *best.adjustments)]
        assert sum(parts) == pytest.approx(link.score, abs=1e-3)


@pytest.mark.parametrize(
    ("value", "other", "pieces"),
    [
        ("Smyth", "SMITH", [("Sm", False), ("y", True), ("th", False)]),
        ("Straße", "Strase", [("Stra", False), ("ß", True), ("e", False)]),
        ("Mary", "John", [("Mary", True)]),
        ("2022-12-30 14:53", "2024-10-08 04:04", [("2022-12-30 14:53", True)]),
        ("Mary", None, [("Mary", False)]),
    ],
)
def test_differences_are_marked(value, other, pieces):
    assert mark_differences(value, other) == pieces


def test_the_listings_of_a_trial():
    policy, sample = small_sample()
    outcome = sample.outcome(policy, "alike")
    assert ids(listings.clusters(outcome, 0)) == ["abc"]
    assert ids(listings.clusters(outcome, 89)) == []
    assert ids(listings.overlapping(outcome, 0)) == ["ab", "bc"]
    assert ids(listings.unmatched(outcome)) == ["d", "e", "f"]
    assert ids(listings.undecided(outcome, 0)) == ["af", "bf", "cf"]
    assert ids(listings.undecided(outcome, 80)) == ["af", "bf"]

    looser = parse_policy(POLICY.replace("at: 85", "at: 82"))
    changed = listings.changes(sample.outcome(looser, "alike"), outcome, 0)["changes"]
    assert (ids(changed), changed.group(0).kind) == (["af", "bf"], "gained")
    assert ids(listings.overlapping(sample.outcome(looser, "alike"), 0)) == ["abf", "bcf"]


def test_an_overlapping_cluster_inside_another_is_left_out():
    policy, sample = small_sample(records=[(key, "x", "Leeds", "1", "") for key in "abc"])
    assert ids(listings.overlapping(sample.outcome(policy, "alike"), 0)) == ["abc"]


def test_a_sample_without_links_has_figures_and_empty_listings():
    policy, sample = small_sample(records=[("a", "x", "Leeds", "1", ""), ("b", "y", "", "2", "")])
    outcome = sample.outcome(policy, None)
    assert (outcome.figures["unmatched"], outcome.figures["mean"]) == (2, None)
    assert ids(listings.clusters(outcome, 0)) == []
    assert ids(listings.changes(outcome, outcome, 0)["changes"]) == []
    assert ids(listings.undecided(outcome, 0)) == listings.score_counts(outcome, "alike") == []


@pytest.mark.parametrize(
    ("old", "new", "fits"),
    [
        ("at: 85", "at: 90", True),
        ("{field: city, weight: 40}", "{field: code, weight: 40}", True),
        ("name: text", "name: company", False),
        ("take: 3", "take: 2", False),
        ("else: -4}", "else: -4}, term_frequency: 1", False),
    ],
)
def test_a_change_of_mapping_needs_a_new_sample(old, new, fits):
    assert small_sample()[1].fits(parse_policy(POLICY.replace(old, new))) == fits

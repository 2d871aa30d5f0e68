"""The learner on small invented tables of every shape, and with labels."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.labelled import Labelled
from benchmarks.shapes import people, registers, texts
from benchmarks.shapes.clerk import Clerk
from matching.learning.model import Hints, learn
from matching.learning.writer import write_policy
from matching.policy.loading import parse_policy


def opening(policy):
    return policy.text.partition("\n\n")[0].replace("\n# ", " ")


def merges(policy):
    return any(one.action == "merge" for one in policy.settings.rules["learned"].thresholds)


@pytest.mark.parametrize(
    ("make", "size", "least"),
    [
        (people.double_names, 680, 0.75),
        (people.two_registers, 500, 0.9),
        (registers.club_members, 2000, 0.96),
        (registers.patients, 2000, 0.96),
    ],
)
def test_each_shape_is_matched_about_as_well_as_it_says(make, size, least):
    table = make(size)
    policy = table.learn()
    found = table.accuracy(policy)
    assert found.f1 > least
    low, high = Labelled.stated_precision(policy)
    assert 0 < low <= found.precision <= high


def test_names_alone_are_only_queued():
    table = people.names_alone(300)
    names = table.records["name"].str.replace(r" \w\. ", " ", regex=True)
    policy = replace(table, records=table.records.assign(name=names)).learn()
    assert not merges(policy)
    assert "from namesakes" in opening(policy)


def test_sources_with_nothing_in_common_get_a_review_queue_and_the_reason():
    policy = texts.japanese_companies(400).with_disjoint_sources().learn()
    assert not merges(policy)
    assert "Labels would settle it" in opening(policy)
    assert "no sign of duplicates" not in opening(policy)


def test_fathers_and_sons_do_not_cost_the_fields_that_part_them():
    table = people.unduplicated_families(1200)
    policy = table.learn()
    assert table.merged(policy) == 0
    assert {"born", "ssn"} <= set(policy.settings.fields)


def test_a_date_that_only_looks_like_one_of_birth_vetoes_nothing():
    table = Labelled.generated(600)
    days = np.random.default_rng(0).integers(0, 15_000, 600).astype("datetime64[D]")
    table = replace(table, records=table.records.assign(joined=days.astype(str)))
    assert table.accuracy(table.learn()).f1 > 0.97


@pytest.mark.parametrize("goes_by", ["entity_id", "record_id"])
def test_mr_and_mrs_are_kept_apart_unless_titles_are_given_at_random(goes_by):
    table = Labelled.generated(600)
    whose = table.records.assign(entity_id=table.records["record_id"].map(table.entities))[goes_by]
    titles = np.random.default_rng(0).choice(["Mr ", "Mrs "], 600)[pd.factorize(whose)[0]]
    titled = table.records.assign(first_name=titles + table.records["first_name"])
    policy = replace(table, records=titled).learn()
    home = titled.dropna().iloc[[0, 0]].assign(last_name="Keel", dob=None, ssn=None)
    couple = home.assign(record_id=["he", "she"], first_name=["Mr Sam", "Mrs Sam"])
    pivots = replace(table, records=couple).pivots(policy)
    assert (pivots["he"] != pivots["she"]) == (goes_by == "entity_id")


def test_a_surname_that_strays_into_the_first_name_counts_once():
    table = Labelled.generated(1500)
    records, strays = table.records.copy(), np.arange(1500) % 8 == 0
    records.loc[strays, "first_name"] = records["last_name"]
    records.loc[strays, "last_name"] = None
    table = replace(table, records=records)
    policy = table.learn()
    assert policy.settings.rules["learned"].compare[0].swap == "last_name"
    found = table.accuracy(policy)
    assert found.precision > 0.99
    assert found.recall > 0.9


def test_a_small_table_gets_a_pass_on_each_contact_detail_and_keeps_its_few_names():
    table = Labelled.generated(300)
    few = np.array(["Robert", "Mary", "Priya", "Ann", "James", "Linda", "Omar", "Susan"])
    entities = pd.factorize(table.records["record_id"].map(table.entities))[0]
    policy = replace(table, records=table.records.assign(first_name=few[entities % 8])).learn()
    assert {"email", "phone", "dob"} <= set(policy.settings.passes)
    assert policy.settings.fields["first_name"].type == "given_name"


def test_products_are_never_read_as_people():
    table = people.names_alone(200)
    assert table.learn(Hints(entity="product")).settings.fields["name"].type == "text"


def test_the_whole_truth_never_does_worse():
    table = texts.two_shops(80)
    unaided, taught = (table.accuracy(table.learn(truth=truth)).f1 for truth in (False, True))
    assert taught >= unaided


def test_a_column_that_only_one_of_two_lists_has_is_not_compared():
    table = texts.japanese_companies(300)
    notes = pd.Series(Clerk(0).words(len(table.records))).where(table.records["source"] == "a")
    table = replace(table, records=table.records.assign(notes=notes))
    policy = table.learn()
    assert "notes" not in policy.settings.fields
    assert table.accuracy(policy).f1 > 0.95


def test_a_column_that_agrees_only_by_chance_earns_no_weight():
    policy = texts.citations(30).with_irrelevant_columns().learn()
    assert not {"batch", "last_order"} & set(policy.settings.fields)


def test_labels_can_choose_chains_for_names_that_drift():
    clerk, rows = Clerk(0), []
    for firm in range(8):
        words = clerk.words(32)
        names = (" ".join(words[at : at + size]) for at in range(24) for size in (8, 9))
        rows += [{"entity_id": str(firm), "title": name} for name in names]
    table = clerk.table(rows)
    policy = table.learn(truth=True)
    assert "in chains" in opening(policy)
    assert table.accuracy(policy).f1 == 1


def test_a_few_labelled_pairs_settle_a_doubt():
    clerk = Clerk(0)
    titles = [" ".join(clerk.words(5)) for _ in range(450)]
    table = clerk.table([{"entity_id": one, "title": one} for one in [*titles, *titles[:2]]])
    sample = table.sample()
    rows = sample.table.groupby("title").indices.values()
    decided = np.array([[*pair, 1] for pair in rows if len(pair) == 2])
    taught = write_policy(*learn(replace(sample, decided=decided), Hints()), "record_id", None)
    assert not merges(table.learn())
    assert table.pivots(parse_policy(taught)).duplicated().sum() == 2

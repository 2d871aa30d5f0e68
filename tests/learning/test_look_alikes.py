"""Catalogues whose close pairs are not duplicates, with labels and without."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.labelled import Labelled
from benchmarks.shapes.clerk import Clerk
from matching.learning.model import Hints, learn
from matching.learning.writer import write_policy
from matching.policy.loading import parse_policy
from tests.learning.test_shapes import merges, opening


def catalogue(models=("mini", "maxi"), copies=0, lines=60):
    """Each line has every model, and the first `copies` products are listed twice."""
    clerk = Clerk(0)
    names = [" ".join(clerk.words(clerk.randint(3, 6))) for _ in range(lines)]
    titles = [f"{name} {model}" for name in names for model in models]
    return clerk.table([{"entity_id": one, "title": one} for one in [*titles, *titles[:copies]]])


def siblings(table):
    """Each line's first and last record, with the true verdict."""
    titles = table.sample().table["title"]
    lines = titles.groupby(titles.str.rpartition(" ")[0]).indices.values()
    ends = [(rows[0], rows[-1]) for rows in lines]
    return np.array([(one, other, 2 * (titles[one] == titles[other]) - 1) for one, other in ends])


def taught(table, **known):
    learned = learn(replace(table.sample(), **known), Hints())
    return parse_policy(write_policy(*learned, "record_id", table.source))


@pytest.mark.parametrize("models", [("mini", "maxi"), ("KC-705", "KC-710"), ("red", "blue")])
@pytest.mark.parametrize("copies", [0, 20])
def test_only_copies_merge_and_never_two_models(models, copies):
    table = catalogue(models, copies)
    assert table.accuracy(table.learn()).f1 == 1


def test_a_truth_with_no_true_pair_stops_the_merges_and_says_why():
    policy = catalogue().learn(truth=True)
    assert not merges(policy)
    assert "(with 120 labelled records)" in opening(policy)
    assert "they call 60 of 60 such pairs different" in opening(policy)


def test_one_true_pair_does_not_pay_for_many_wrong_ones():
    table = catalogue()
    entities = table.sample(truth=True).entities
    entities[1] = entities[0]
    assert not merges(taught(table, entities=entities))


def test_a_truth_of_a_few_distinct_records_stops_nothing_and_measures_nothing():
    table = catalogue(models=["mini"], copies=50)
    entities = table.sample(truth=True).entities
    firsts = np.unique(entities, return_index=True)[1][:10]
    policy = taught(table, entities=np.where(np.isin(range(len(entities)), firsts), entities, -1))
    assert table.accuracy(policy).f1 == 1
    assert "Estimated precision" in opening(policy)


@pytest.mark.parametrize("is_whole", [True, False])
def test_labels_that_all_say_different_stop_the_merges(is_whole):
    table = catalogue()
    records = len(table.records) + (not is_whole)
    policy = taught(table, decided=siblings(table)[:25], records=records)
    assert not merges(policy)
    assert "they call 25 of 25 such pairs different" in opening(policy)
    assert "in chains" not in opening(policy)


def test_a_few_mistakes_that_a_steward_found_stop_nothing():
    table = catalogue()
    assert merges(taught(table, decided=siblings(table)[:3]))


def test_labels_correct_the_estimate():
    table = catalogue()
    decided = siblings(table)
    decided[:, 2] = np.where(np.arange(len(decided)) % 5 < 3, 1, -1)
    before, after = table.learn(), taught(table, decided=decided)
    assert Labelled.estimated_precision(before) > 0.75
    assert Labelled.estimated_precision(after) == pytest.approx(0.6, abs=0.1)


def test_labels_are_counted_even_if_they_change_nothing():
    table = catalogue(models=["mini"], copies=30)
    entities = table.sample(truth=True).entities
    pair = np.flatnonzero(entities == np.bincount(entities).argmax())
    assert "(with 1 judged pair)" in opening(taught(table, decided=np.array([[*pair, 1]])))


def test_labels_on_only_the_closest_pairs_find_the_threshold():
    table = catalogue(models=["KC-705", "KC-710"], copies=16)
    copies = table.sample().table.groupby("title").indices.values()
    decided = [*([*pair, 1] for pair in copies if len(pair) == 2), *siblings(table)[:30]]
    assert table.accuracy(taught(table, decided=np.array(decided))).f1 == 1


def test_a_number_that_one_text_leaves_out_is_no_doubt():
    assert merges(catalogue(models=["705", "705 2024"]).learn())


def test_labels_can_show_that_a_number_does_not_matter():
    """In a sample of a larger table, where no thresholds are tried out."""
    table = catalogue(models=["705", "710"])
    policy = taught(table, decided=abs(siblings(table)[:10]), records=len(table.records) + 1)
    assert merges(policy)
    assert "differ in a number" not in opening(policy)

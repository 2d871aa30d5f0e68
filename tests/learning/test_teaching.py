"""What labels change in a learned policy, and what they must leave alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.labelled import Labelled
from matching.learning.gains import LabelJudge
from matching.learning.model import Hints, learn
from matching.learning.revisions import with_threshold
from matching.learning.sample import Sample
from matching.learning.teaching import best_by_labels
from matching.learning.trial import ProposalTrial
from matching.learning.writer import write_policy
from matching.policy.loading import parse_policy
from tests.learning.test_look_alikes import catalogue
from tests.learning.test_shapes import merges, opening

# One title lies within the other, so that only labels can tell the two apart.
NESTED = ("", "duet")


def siblings(table):
    """Each line's first and last record, with the true verdict."""
    titles = table.sample().table["title"].str.strip()
    lines = titles.groupby(titles.str.split().str[:3].str.join(" ")).indices.values()
    ends = [(rows[0], rows[-1]) for rows in lines]
    return np.array([(one, other, 2 * (titles[one] == titles[other]) - 1) for one, other in ends])


def taught(table, **known):
    learned = learn(replace(table.sample(), **known), Hints())
    return parse_policy(write_policy(*learned, "record_id", table.source))


@pytest.fixture(scope="module")
def customers():
    sample = Labelled.generated(400).sample(truth=True)
    return sample, learn(replace(sample, entities=None), Hints())[1]


def test_a_truth_with_no_true_pair_stops_the_merges_and_says_why():
    policy = catalogue(NESTED).learn(truth=True)
    assert not merges(policy)
    assert "(with 120 labelled records)" in opening(policy)
    assert "they call 60 of 60 such pairs different" in opening(policy)


def test_one_true_pair_does_not_pay_for_many_wrong_ones():
    table = catalogue(NESTED)
    entities = table.sample(truth=True).entities
    one, other, _ = siblings(table)[0]
    entities[one] = entities[other]
    assert not merges(taught(table, entities=entities))


def test_a_truth_of_a_few_distinct_records_stops_nothing_and_measures_nothing():
    table = catalogue(models=["mini"], copies=50)
    entities = table.sample(truth=True).entities
    firsts = np.unique(entities, return_index=True)[1][:10]
    policy = taught(table, entities=np.where(np.isin(range(len(entities)), firsts), entities, -1))
    assert table.accuracy(policy).f1 == 1
    assert "Among the labelled records" not in opening(policy)


@pytest.mark.parametrize("is_whole", [True, False])
def test_labels_that_all_say_different_stop_the_merges(is_whole):
    table = catalogue(NESTED)
    records = len(table.records) + (not is_whole)
    policy = taught(table, decided=siblings(table)[:25], records=records)
    assert not merges(policy)
    assert "they call 25 of 25 such pairs different" in opening(policy)


@pytest.mark.parametrize(("rightly_apart", "stops"), [(0, False), (15, True)])
def test_only_a_fair_sample_refutes_many_more_merges_than_it_has(rightly_apart, stops):
    table = catalogue(NESTED, lines=300)
    merged = siblings(table)
    apart = np.column_stack([merged[:, 0], np.roll(merged[:, 1], 1), merged[:, 2]])
    policy = taught(table, decided=np.vstack([merged[:25], apart[:rightly_apart]]))
    assert merges(policy) != stops


def test_a_few_mistakes_that_a_steward_found_stop_nothing():
    table = catalogue(NESTED)
    assert table.merged(taught(table, decided=siblings(table)[:3])) == 1


def test_the_stated_precision_is_no_higher_than_labels_allow():
    table = catalogue(models=["mini"], copies=60)
    decided = siblings(table)
    decided[::5, 2] = -1
    before, after = (
        learn(replace(table.sample(), decided=one), Hints())[1] for one in (decided[:0], decided)
    )
    assert before.precision.high == 1
    assert after.precision.low <= after.precision.high == pytest.approx(0.8)


def test_labels_are_counted_even_if_they_change_nothing():
    table = catalogue(models=["mini"], copies=30)
    entities = table.sample(truth=True).entities
    pair = np.flatnonzero(entities == np.bincount(entities).argmax())
    assert "(with 1 judged pair)" in opening(taught(table, decided=np.array([[*pair, 1]])))


def test_labels_on_only_the_closest_pairs_find_the_threshold():
    table = catalogue(NESTED, copies=16)
    copies = table.sample().table.groupby("title").indices.values()
    decided = [*([*pair, 1] for pair in copies if len(pair) == 2), *siblings(table)[:30]]
    assert table.accuracy(table.learn()).f1 < 0.5
    assert table.accuracy(taught(table, decided=np.array(decided))).f1 > 0.95


def test_labels_can_show_that_a_number_does_not_matter():
    """In a sample of a larger table."""
    table = catalogue(models=["705", "710"])
    policy = taught(table, decided=abs(siblings(table)[:30]), records=len(table.records) + 1)
    assert table.merged(table.learn()) == 0
    assert table.merged(policy) > 0.9


def test_labelled_matches_add_a_pass_that_finds_them(customers):
    sample, learned = customers
    narrow = replace(learned, passes=sorted(learned.passes, key=lambda one: one.share)[:1])
    best = best_by_labels([narrow], sample, lambda one: one)
    assert len(best.passes) > 1
    assert best.measured[1] > 0.9


@pytest.mark.parametrize("lower_by", [2, 6])
def test_a_lower_threshold_lets_no_shared_value_merge(customers, lower_by):
    sample, learned = customers
    lowered = with_threshold(learned, learned.threshold - lower_by)
    names = sample.table.columns.drop("ssn")
    row = sample.table.dropna(subset=["first_name", "last_name", "email", "zip"]).iloc[0]
    kept = [["first_name", "last_name"], *([name] for name in names)]
    table = pd.DataFrame([row.where(row.index.isin(own)) for own in kept for _ in range(2)])
    pairs = Sample.of(table, pd.Series(sample.keys[: len(table)]))
    assert len(set(ProposalTrial(lowered, pairs).pivots(lowered.threshold))) == len(table)


@pytest.mark.parametrize(
    ("wrong", "right", "confirmed", "block", "is_gain"),
    [
        (12, 1, 20, 0, True),
        (8, 5, 20, 0, False),  # luck
        (12, 0, 0, 0, False),  # only mistakes were labelled
        (12, 1, 20, 40, False),  # it also splits a large cluster that has no label
    ],
)
def test_a_change_must_gain_beyond_luck(wrong, right, confirmed, block, is_gain):
    """A change parts 60 of 500 pairs."""
    before = np.concatenate([np.arange(1000) // 2, np.full(block, 500)])
    after = np.where(before < 60, 1000 + np.arange(len(before)), before)
    after[1000 : 1000 + block // 2] = 501
    firsts = 2 * np.concatenate([np.arange(wrong + right), 100 + np.arange(confirmed)])
    decided = np.column_stack([firsts, firsts + 1, [-1] * wrong + [1] * (right + confirmed)])
    sample = Sample(pd.DataFrame(), before, before, len(before), len(before), decided=decided)
    assert (LabelJudge(sample, before, 1).gain(before, after) > 0) == is_gain

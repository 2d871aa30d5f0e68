"""Audits of made-up pools, whose true figures are known."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from matching.columns import RECORD, record_key
from matching.labels.audit import estimate
from matching.labels.audit_sample import draw_audit
from matching.labels.closeness import against_rivals
from matching.labels.groups import thinned_pairs
from matching.labels.learning_sample import draw_for_learning
from matching.labels.pairs import AUDIT, DIFFERENT, MATCH, UNSURE, PairSample
from matching.labels.strata import in_strata


def made_pool(chance_of_match, merged=2000, near=1000, weights=(1.0,), cluster_size=50):
    """`chance_of_match` takes each pair's closeness, from 0.5 to 1 outside and 1 to 2 inside."""
    rng, count = np.random.default_rng(0), merged + near
    closeness = np.r_[rng.uniform(1, 2, merged), rng.uniform(0.5, 1, near)]
    pool = pd.DataFrame(
        {
            "left": [f"a{number}" for number in range(count)],
            "right": [f"b{number}" for number in range(count)],
            "weight": rng.choice(weights, count),
            "is_merged": closeness >= 1,
            "is_within": False,
            "closeness": closeness,
            "score": closeness,
            "left_cluster_size": cluster_size,
            "pattern": rng.integers(0, 5, count),
            "in_window": rng.random(count) < 0.9,
            "is_match": rng.random(count) < chance_of_match(closeness),
        }
    )
    pairs = zip(pool["left"], pool["right"], strict=True)
    labels = dict(zip(pairs, np.where(pool["is_match"], MATCH, DIFFERENT), strict=True))
    return in_strata(pool, count), labels


def true_figures(pool):
    matches = pool["weight"] * pool["is_match"]
    found = matches[pool["is_merged"]].sum()
    return found / pool["weight"][pool["is_merged"]].sum(), found / matches.sum()


def audit(pool, labels, size=300, seed=0):
    return estimate(PairSample(1, AUDIT, 1, draw_audit(pool, size, seed)), labels)


def width(found):
    low, high = found.pairwise.precision_interval
    return high - low


def weak_merges_err(closeness):
    return 1 / (1 + np.exp(-12 * (closeness - 1.05)))


def confident_merges_err(closeness):
    return np.where(closeness > 1.6, 0.95, np.where(closeness > 1, 1, 0.05))


@pytest.mark.parametrize(
    ("chance_of_match", "weights"), [(weak_merges_err, (1.0, 4.0)), (confident_merges_err, (1.0,))]
)
@pytest.mark.long
def test_intervals_hold_the_true_figures(chance_of_match, weights):
    pool, labels = made_pool(chance_of_match, weights=weights)
    precision, recall = true_figures(pool)
    found = [audit(pool, labels, seed=seed) for seed in range(200)]
    for name, true in (("precision_interval", precision), ("recall_interval", recall)):
        low, high = np.array([getattr(one.pairwise, name) for one in found]).T
        assert np.mean((low <= true) & (true <= high)) >= 0.92
    assert precision > 0.9 and max(map(width, found)) <= 0.1
    assert np.mean([one.pairwise.precision for one in found]) == pytest.approx(precision, abs=0.005)


def test_the_labels_that_it_asks_for_halve_the_interval():
    pool, labels = made_pool(weak_merges_err, merged=6000)
    first = audit(pool, labels)
    size = 300 + first.labels_to_halve
    assert width(audit(pool, labels, size)) == pytest.approx(width(first) / 2, rel=0.2)
    smaller, larger = ({one.pair for one in draw_audit(pool, own, 0)} for own in (300, size))
    assert smaller < larger


def test_labelling_every_pair_leaves_only_the_doubt_of_unseen_misses():
    pool, labels = made_pool(weak_merges_err, merged=80, near=40)
    found, (precision, recall) = audit(pool, labels), true_figures(pool)
    assert found.pairwise.precision_interval == pytest.approx((precision, precision), abs=1e-6)
    assert found.pairwise.recall_interval == pytest.approx(
        (recall / (2 - recall), recall), abs=1e-6
    )
    assert found.labels_to_halve == 0


def test_unsure_and_missing_labels_widen_the_interval_and_are_told():
    pool, labels = made_pool(weak_merges_err)
    asked = [one.pair for one in draw_audit(pool, 300, 0)]
    unsure = audit(pool, labels | dict.fromkeys(asked[:20], UNSURE))
    half = audit(pool, {pair: labels[pair] for pair in asked[:150]})
    assert min(width(unsure), width(half)) > 1.2 * width(audit(pool, labels))
    assert "Unsure pairs: 20." in unsure.notes[-1]
    assert "without a label: 150." in half.notes[-1]
    assert audit(pool, {asked[0]: MATCH}) is None


def test_a_run_that_merges_nothing_has_no_recall():
    found = audit(*made_pool(weak_merges_err, merged=0))
    assert (found.merged_pairs, found.pairwise.recall) == (0, 0)


def test_pairs_that_a_duplicate_free_source_rules_out_do_not_crowd_out_the_misses():
    def pairs(left, right, numbers, step, closeness):
        return [
            (record_key(left, str(one)), record_key(right, str(one + step)), closeness)
            for one in numbers
        ]

    merged, missed = pairs("a", "b", range(60), 0, 2.0), pairs("a", "b", range(60, 80), 0, 0.9)
    within = [one for step in (1, 2, 3) for one in pairs("a", "a", range(60), step, 1.8)]
    outdone = [one for step in (1, 2, 3) for one in pairs("a", "b", range(60), step, 1.5)]
    pool = pd.DataFrame(merged + missed + within + outdone, columns=["left", "right", "closeness"])
    pool = pool.assign(weight=1.0, is_merged=pool.index < len(merged))
    pool = in_strata(against_rivals(pool, ["a", "b"]), 160)
    labels = {one[:2]: MATCH for one in merged + missed}
    labels |= {one[:2]: DIFFERENT for one in within + outdone}
    found = audit(pool, labels)
    assert found.pairwise.recall == 0.75
    assert "cannot see other duplicates" in found.notes[-1]
    belied = audit(pool, labels | {one[:2]: MATCH for one in within})
    assert belied.pairwise.recall is None and "Remove that source" in belied.notes[-1]


def test_recall_is_not_measured_where_matches_go_on_beyond_the_near_pairs():
    pool, labels = made_pool(lambda closeness: np.where(closeness < 1, 0.3, 1), 400, 2000)
    found = audit(pool, labels)
    assert (found.pairwise.recall, found.pairwise.recall_interval) == (None, None)
    assert found.notes[0].startswith("Recall was not measured: even the least alike")


@pytest.mark.parametrize("size", [2, 5, 6])
def test_each_pair_of_a_group_has_the_same_chance(size):
    keys = [f"r{number}" for number in range(size)]

    def drawn(groups, rate):
        members = {RECORD: keys * groups, "group": np.repeat(range(groups), size)}
        pairs = thinned_pairs(pa.table(members | {"rate": [rate] * size * groups}), seed=1)
        return Counter(zip(*pairs.to_pydict().values(), strict=True))

    assert drawn(1, 1.0) == dict.fromkeys(combinations(keys, 2), 1)
    assert drawn(4000, 0.3) == pytest.approx(dict.fromkeys(combinations(keys, 2), 1200), rel=0.1)


def test_pairs_for_learning_are_doubtful_varied_and_partly_outside_the_passes():
    pool, _ = made_pool(weak_merges_err)
    asked = [one.left for one in draw_for_learning(pool, 50, {}, 0)]
    chosen = pool[pool["left"].isin(asked)]
    assert len(chosen) == 50 and chosen["pattern"].nunique() == 5
    assert 15 <= chosen["is_merged"].sum() <= 35
    assert (~chosen["in_window"] & ~chosen["is_merged"]).sum() >= 5
    mistaken = [(rows["is_merged"] != rows["is_match"]).mean() for rows in (chosen, pool)]
    assert mistaken[0] > 1.5 * mistaken[1]


def test_where_clusters_are_small_most_pairs_for_learning_score_about_the_threshold():
    def asked(cluster_size):
        pool, _ = made_pool(weak_merges_err, cluster_size=cluster_size)
        # Unrelated to what is merged, so that only the pair's own score can have chosen it.
        pool["score"] = np.random.default_rng(1).permutation(pool["score"])
        return pool[pool["left"].isin([one.left for one in draw_for_learning(pool, 50, {}, 0)])]

    small, large = asked(2), asked(50)
    assert len(small) == 50 and (~small["in_window"] & ~small["is_merged"]).sum() >= 5
    assert small["score"].between(0.88, 1.33).sum() >= 40
    assert small["score"].between(0.88, 1, "left").sum() >= 5
    assert large["score"].between(0.88, 1.33).sum() < 25


def test_no_pair_is_asked_whose_label_follows_from_others():
    pool, _ = made_pool(weak_merges_err, merged=3, near=1)
    known = {("a0", "x"): MATCH, ("b0", "x"): MATCH, ("a2", "b2"): UNSURE}
    known |= {("a1", "y"): MATCH, ("b1", "y"): DIFFERENT}
    assert [one.pair for one in draw_for_learning(pool, 10, known, 0)] == [("a3", "b3")]

from itertools import combinations

import networkx as nx
import numpy as np

from matching.clusters.profile_clustering import profile_joins


class Agreement:
    """Ten points for each equal value, minus ten for each unequal one; 0 is a blank."""

    def __init__(self, rows):
        self.rows = np.array(rows)
        self.full_points = np.full(self.rows.shape[1], 10)

    def codes(self, rows):
        return self.rows[rows].T

    def limited(self, points):
        return np.nansum(points, axis=1, keepdims=True)

    def points(self, left, right):
        one, other = self.rows[left], self.rows[right]
        return np.where((one == 0) | (other == 0), np.nan, np.where(one == other, 10.0, -10.0))

    def reductions(self, left, right):
        return np.zeros((len(left), 0))


def joins(rows, merge_at, near=10):
    scorer = Agreement(rows)
    left, right = np.array(list(combinations(range(len(rows)), 2))).T
    keep = np.nansum(scorer.points(left, right), axis=1) >= near
    left, right, scores = profile_joins(scorer, left[keep], right[keep], merge_at)
    return list(zip(left.tolist(), right.tolist(), scores.tolist(), strict=True))


def clusters(rows, merge_at):
    graph = nx.Graph([join[:2] for join in joins(rows, merge_at)])
    return sorted(sorted(members) for members in nx.connected_components(graph))


def test_a_vague_record_does_not_bridge_two_people():
    john, mary, vague = [1, 1, 1, 1], [1, 1, 2, 2], [1, 1, 0, 0]
    found = clusters([john, john, mary, mary, vague], merge_at=15)
    assert found in ([[0, 1, 4], [2, 3]], [[0, 1], [2, 3, 4]])


def test_many_copies_of_a_vague_record_do_not_bridge_two_people_either():
    john, mary, vague = [1, 1, 1, 2, 2, 2], [1, 1, 1, 3, 3, 3], [1, 1, 1, 0, 0, 0]
    found = clusters([*[vague] * 120, john, mary], merge_at=20)
    assert not any({120, 121} <= set(members) for members in found)


def test_members_pool_their_evidence():
    rows = [[1, 1, 1, 0], [1, 1, 0, 1], [0, 0, 1, 1]]
    assert clusters(rows, merge_at=15) == [[0, 1, 2]]
    assert clusters([rows[0], rows[2]], merge_at=15) == []


def test_identical_records_end_together_however_many():
    assert clusters([[1, 1]] * 300, merge_at=20) == [list(range(300))]


def test_a_component_is_clustered_alike_in_any_batch():
    random = np.random.default_rng(0)
    one, other = random.integers(0, 3, (2, 40, 5))
    other = np.where(other == 0, 0, other + 10)
    alone = joins(one, merge_at=20)
    mixed = joins(np.stack([one, other], axis=1).reshape(80, 5), merge_at=20)
    assert len(alone) > 10
    assert [(a // 2, b // 2, score) for a, b, score in mixed if a % 2 == 0] == alone


def test_no_plausible_pair_gives_no_join():
    assert joins([[1], [2]], merge_at=5) == []

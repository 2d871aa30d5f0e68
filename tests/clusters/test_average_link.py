import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from matching.clusters.average_link import average_joins
from matching.clusters.graph import lowest_member
from matching.pipeline.in_memory import try_policy
from tests.trials import policy_of, table_of


@pytest.mark.parametrize("seed", range(10))
def test_clusters_equal_scipys_though_only_close_pairs_are_given(seed):
    distances = pdist(np.random.default_rng(seed).random((60, 2)))
    scores = 1 - squareform(distances)
    left, right = np.nonzero(np.triu(scores >= 0.8, 1))
    one, other, _ = average_joins(lambda i, j: scores[i, j], left, right, scores[left, right], 0.8)
    found = lowest_member(60, one, other)
    expected = fcluster(linkage(distances, "average"), 0.2, "distance")
    assert ((found[:, None] == found) == (expected[:, None] == expected)).all()


@pytest.mark.parametrize("copies", [1, 30, 150])
def test_many_copies_of_a_vague_record_do_not_bridge_two_people(copies):
    compare = [{"field": "name", "using": "whole_name", "weight": 100}]
    rule = {"compare": compare, "thresholds": [{"at": 82, "action": "merge"}]}
    policy = policy_of({"name": "name"}, {"rule": rule}, clustering={"method": "average"})
    names = ["John Keel", "Jane Keel", *["J Keel"] * copies]
    pivots = try_policy(policy, table_of(name=names)).pivots.rename(
        lambda key: key.split("\x01")[1]
    )
    assert pivots["1"] != pivots["2"]
    assert pivots.drop(["1", "2"]).nunique() == 1

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from matching.clusters.average_link import average_joins
from matching.clusters.graph import lowest_member


@pytest.mark.parametrize("seed", range(10))
def test_clusters_equal_scipys_though_only_close_pairs_are_given(seed):
    distances = pdist(np.random.default_rng(seed).random((60, 2)))
    scores = 1 - squareform(distances)
    left, right = np.nonzero(np.triu(scores >= 0.8, 1))
    one, other, _ = average_joins(lambda i, j: scores[i, j], left, right, scores[left, right], 0.8)
    found = lowest_member(60, one, other)
    expected = fcluster(linkage(distances, "average"), 0.2, "distance")
    assert ((found[:, None] == found) == (expected[:, None] == expected)).all()

"""What is clustered again as one: a component, or a part of a large one."""

import numpy as np

from matching.clusters.graph import lowest_member
from matching.lookup.limits import MAX_WHOLE_COMPONENT


def lowest_of_parts(
    count: int, left: np.ndarray, right: np.ndarray, joins: np.ndarray, is_weak: np.ndarray
) -> np.ndarray:
    """For each record the lowest of its component; in a large one, of its part without weak links.

    A weak link neither scored a merge, nor joined two clusters.
    """
    components = lowest_member(count, left[joins], right[joins])
    is_dropped = is_weak & (np.bincount(components)[components[left]] > MAX_WHOLE_COMPONENT)
    if not is_dropped.any():
        return components
    return lowest_member(count, left[joins & ~is_dropped], right[joins & ~is_dropped])

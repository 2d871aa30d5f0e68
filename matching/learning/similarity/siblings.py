"""Texts that are alike but for a number, as the models of one product line are."""

import re

import numpy as np

from matching.learning.aspects import Aspect
from matching.learning.learned import FEWEST_MATCHES, Doubt
from matching.learning.yaml_lines import flow

# A slip changes a number in far fewer duplicates than this share. From there on trust falls, and
# it is gone when every pair differs.
MOST_SLIPS = 0.5
_NUMBER = re.compile(r"[1-9]\d*")


def doubt_of_siblings(text: Aspect, mates: np.ndarray, labelled: np.ndarray) -> Doubt:
    """`mates` are pairs within clusters, in two rows. `labelled` has their labels in a third."""
    numbers = [frozenset(_NUMBER.findall(value or "")) for value in text.values.to_pylist()]

    def differ(pairs: np.ndarray) -> np.ndarray:
        """A number that one text merely leaves out is no difference."""
        ends = ((numbers[one], numbers[other]) for one, other in pairs.T)
        return np.array([bool(one - other and other - one) for one, other in ends], bool)

    share = differ(mates).sum() / max(mates.shape[1], 1)
    is_settled = labelled[2] @ differ(labelled[:2]) >= FEWEST_MATCHES
    return Doubt(
        1 if is_settled else float(np.interp(share, (MOST_SLIPS, 1), (1, 0))),
        f"{share:.0%} of the close pairs differ in a number within "
        f"{flow(text.reading.column.name)}, as two models of one product do.",
    )

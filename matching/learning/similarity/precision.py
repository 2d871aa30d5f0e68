"""The precision of any clustering of texts, estimated without labels."""

from collections.abc import Sequence

import numpy as np

from matching.learning.precision_range import PrecisionRange
from matching.learning.readers import Reading
from matching.learning.sample import Sample


def estimate_precision(
    readings: Sequence[Reading], sample: Sample, pivots: np.ndarray
) -> PrecisionRange:
    """`pivots` numbers the cluster of each row of the sample."""
    return PrecisionRange(0, 1, "Nothing in these records can check the merges.")

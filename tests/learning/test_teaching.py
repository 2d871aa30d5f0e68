"""How labels move points and thresholds."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.shapes import people
from matching.learning import teaching
from matching.learning.agreement.points import _stretched
from matching.learning.model import Hints, learn


def points(learned):
    return [one for clause in learned.clauses for one in clause.options["levels"].values()]


def test_points_are_whole_until_labels_call_for_halves():
    table = people.double_names(680)
    unaided, taught = (learn(table.sample(truth=one), Hints())[1] for one in (False, True))
    assert {one % 1 for one in points(unaided)} == {0}
    assert {one % 1 for one in points(taught)} == {0, 0.5}


@pytest.mark.parametrize(
    ("constant", "expected"), [(-17.6, -18), (-17.4, -17), (-0.4, -0.4), (0, 0)]
)
def test_stretching_moves_no_pair_across_the_line(constant, expected):
    coefficients = np.array([constant, 5.2, 12.3, -3.1])
    features = np.column_stack([np.ones(500), np.random.default_rng(0).uniform(0, 2, (500, 3))])
    stretched = _stretched(coefficients)
    assert stretched[0] == expected
    assert np.array_equal(features @ stretched > 0, features @ coefficients > 0)


@pytest.mark.long
def test_a_narrow_majority_of_many_labels_does_not_move_a_fitted_threshold():
    sample = people.double_names(3000).sample()
    unaided = learn(sample, Hints())[1]
    run = teaching._Run(unaided, sample, 0)
    now, higher = run.pivots(unaided.threshold), run.pivots(unaided.threshold + 1)
    parted = np.argwhere(np.triu((now[:, None] == now) & (higher[:, None] != higher)))

    def rise(matches, others, is_fitted=True):
        verdicts = [1] * matches + [-1] * others
        labelled = replace(sample, decided=np.column_stack([parted[: len(verdicts)], verdicts]))
        best = teaching._best_trial(replace(unaided, fits_threshold=is_fitted), [], labelled)
        return best.learned.threshold - unaided.threshold

    assert unaided.fits_threshold
    assert (rise(4, 8), rise(4, 8, is_fitted=False), rise(4, 13)) == (0, 1, 1)

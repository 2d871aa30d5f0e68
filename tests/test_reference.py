"""The kernels against the naive reference, on random policies and with no JVM."""

import os

import pytest
from hypothesis import given, settings

from matching.columns import split_record_key
from matching.pipeline.in_memory import try_policy
from matching.scoring import in_windows
from tests.random_policies import cases
from tests.reference import Link, Reference
from tests.trials import final_trial

EFFORT = int(os.environ.get("MATCHLAKE_TEST_EFFORT", "1"))


def result_of(trial):
    links = {
        (split_record_key(row["left"]), split_record_key(row["right"])): Link(
            row["pass"], row["rule"], pytest.approx(row["score"], abs=2e-6), row["action"]
        )
        for row in trial.links.to_dict("records")
    }
    groups = trial.pivots.groupby(trial.pivots).groups
    assert all(pivot == min(members) for pivot, members in groups.items())
    return links, sorted(sorted(map(split_record_key, members)) for members in groups.values())


def check(policy, records):
    reference = Reference(policy, records)
    links, clusters = reference.resolve()
    trial = try_policy(policy, records[::-1])
    assert result_of(trial) == (links, clusters), policy.text
    assert result_of(final_trial(policy, trial)) == reference.resolve_final(clusters), policy.text


@settings(max_examples=60 * EFFORT)
@given(cases(24))
@pytest.mark.long
def test_small_windows(case):
    check(*case)


@settings(max_examples=3 * EFFORT)
@given(cases(100, wide=True))
def test_windows_scored_as_matrices(case):
    check(*case)


@settings(max_examples=30 * EFFORT)
@given(cases(30) | cases(20, wide=True))
def test_shortcuts_change_nothing(case):
    policy, records = case
    expected = try_policy(policy, records)
    with pytest.MonkeyPatch.context() as patch:
        for name, small in (("_MATRIX_PAIRS", 1), ("_ROWS_AT_ONCE", 7), ("_PAIRS_AT_ONCE", 20)):
            patch.setattr(in_windows, name, small)
        found = try_policy(policy, records)
    assert result_of(found) == result_of(expected), policy.text
    assert found.pairs == expected.pairs

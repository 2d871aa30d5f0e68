"""Seeded histories of few values, so that writes often join and split clusters."""

import random

import pytest

from benchmarks.write_histories import SAME, History
from tests.stores import contacts

pytestmark = pytest.mark.long


@pytest.mark.parametrize(("seed", "overrides"), [(0, []), (1, ["guards.max_size=4"])])
def test_each_night_equals_a_run_from_scratch_and_keeps_the_keys(spark, tmp_path, seed, overrides):
    draw = random.Random(seed)
    rows = [
        {name: f"{name}{draw.randrange(250)}" for name in ("name", "phone", "email")}
        for _ in range(190)
    ]
    history = History(
        spark, contacts(*overrides), tmp_path, rows[:40], rows[40:], seed, changes=0.3
    )
    for with_export in (False, True):
        history.day(75)
        history.night(with_export)
    assert history.keys[SAME] > 40
    assert [one for one in history.keys if one != SAME and "a later write" not in one] == []
    assert any("leads to" in one for one in history.keys)

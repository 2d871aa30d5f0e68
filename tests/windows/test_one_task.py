"""A first run on one machine links in one task, and must give what many tasks give."""

from random import Random

import pytest

import matching
from matching.pipeline.pairs import scoring as link
from matching.windows import layout
from tests.random_policies import random_policy, random_records
from tests.stores import contacts, frame_of, join_as_if_large, read


def links_and_passes(policy, records, store):
    summary = matching.run(policy, records, store)
    return sorted(map(repr, read(store, "links"))), summary.passes


@pytest.mark.parametrize("seed", range(3))
def test_one_task_in_small_parts_links_as_many_tasks_do(spark, tmp_path, monkeypatch, seed):
    random = Random(seed)
    policy, table = random_policy(random), random_records(random, 120)
    records = frame_of(
        spark, [tuple(row.values()) for row in table.to_pylist()], table.column_names
    )
    monkeypatch.setattr(layout, "_ROWS_OF_A_PART", 10)
    monkeypatch.setattr(link, "_suits_one_task", lambda *_: True)
    in_one = links_and_passes(policy, records, tmp_path / "one")
    join_as_if_large(monkeypatch)
    assert in_one == links_and_passes(policy, records, tmp_path / "many")
    assert sum(one["scored"] for one in in_one[1].values())


def test_a_task_that_misses_records_stops_the_run(spark, tmp_path, monkeypatch):
    whole_table = link.whole_table
    monkeypatch.setattr(link, "whole_table", lambda batches: whole_table(batches).slice(1))
    rows = [(f"r{n}", "ann", f"p{n}", None) for n in range(3)]
    records = frame_of(spark, rows, ["id", "name", "phone", "email"])
    with pytest.raises(matching.MatchlakeError, match="The windows hold 3 pairs"):
        matching.run(contacts(), records, tmp_path)

"""Decisions and published policies, as the server stores and lists them."""

from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import matching
from matching.web.workbench.bench import open_bench
from tests.web.client import Client
from tests.web.people import HOSTILE_IDS

POLICY = """\
version: 1
record: {id: id}
fields: {name: full_name, phone: phone}
rules:
  same: {compare: [{field: phone, weight: 100}], thresholds: [{at: 100, action: merge}]}
passes:
  phone: {window: [phone]}
"""
CALLERS = pd.DataFrame(
    {
        "id": ["a", "b", "c"],
        "name": ["Ann Lee", "Bo Diaz", "Annie Lee"],
        "phone": ["608-653-5530", "414-996-1107", "(608) 653-5530"],
    }
)


def test_a_decision_that_parts_a_sure_cluster_is_stored_only_once_its_warning_is_accepted(
    spark, tmp_path, serve
):
    matching.run(matching.parse_policy(POLICY), CALLERS, tmp_path / "store", spark=spark)
    with open_bench(spark, str(tmp_path / "store")) as bench:
        bench.open_run().warmed.wait()
        server = Client(serve(bench))
        assert server.decide("merge", "a", "b") == {"decision": 1}
        warning = server.decide("reject", "b", "c")["warning"]
        assert "parts Ann Lee (a) from Annie Lee (c)" in warning
        assert server.decide("reject", "b", "c", accepted="another") == {"warning": warning}
        assert len(bench.store.decisions()) == 1
        assert server.decide("reject", "b", "c", accepted=warning) == {"decision": 2}


def test_the_first_of_many_decisions_is_found_by_name_and_by_number(
    own_bench, own_store, links, serve
):
    first = links.query("action == 'notify'").iloc[0]
    own_store.reject(first.left_id, first.right_id, by="bo", why="twins")
    others = pd.DataFrame({"left_id": links["left_id"].unique()[-40:], "right_id": "C"})
    others = others[~others["left_id"].isin(HOSTILE_IDS)].assign(right_id=HOSTILE_IDS[0])
    own_store.decide_from("reject", others)
    server = Client(serve(own_bench))
    (oldest,) = server.get("decisions", page=1)["decisions"][-1:]
    assert (oldest["id"], oldest["signatures"], oldest["waiting"]) == (1, ["bo"], True)
    name = oldest["sides"][0][0]["name"]
    for words in ("#1", f"{name.upper()} twins"):
        assert server.get("decisions", q=words)["decisions"] == [oldest]


@pytest.mark.long
def test_publishing_versions_and_decisions_in_a_catalog_schema(jvm, tmp_path, serve):
    jvm.sql(f"CREATE SCHEMA bench LOCATION '{tmp_path / 'bench'}'")
    try:
        matching.run(matching.parse_policy(POLICY), CALLERS, "catalog:bench", spark=jvm)
        with open_bench(jvm, "catalog:bench") as bench:
            bench.open_run().warmed.wait()
            server = Client(serve(bench))
            revision = server.get("draft")["revision"]
            draft = server.post("draft/text", revision=revision, text=f"{POLICY}max_window: 99\n")
            assert server.post("draft/publish", revision=draft["revision"])["version"] == 1
            versions = [(one["version"], one["used"]) for one in server.get("versions")]
            assert versions == [(1, False), (None, True)]

            assert server.get("decisions")["total"] == 0
            assert server.decide("merge", "a", "b", why="one person")["decision"] == 1
            assert server.post("undo", decision=1) == {"decision": 2}
            listed = server.get("decisions")
            assert [(one["why"], one["state"]) for one in listed["decisions"]] == [
                ("one person", "undone")
            ]
            assert listed["next"] == {"run": 1, "version": 1}
    finally:
        jvm.sql("DROP SCHEMA bench CASCADE")


@pytest.mark.long
def test_erasing_a_record_takes_the_note_that_was_passed_on_with_it(
    caller_bench, caller_store, serve
):
    server, ends = Client(serve(caller_bench)), {"left": ["crm", "c1"], "right": ["shop", "o1"]}
    assert server.post("review/pass", run=1, seen=0, note="in hospital", **ends) == {"referral": 1}
    assert server.get("overview")["queue"]["passedOn"] == 1
    caller_store.erase("o1")
    files = Path(caller_store.location, "referrals").glob("*.parquet")
    assert [row["note"] for file in files for row in pq.read_table(file).to_pylist()] == [None]
    assert server.get("overview")["queue"]["passedOn"] == 0


@pytest.mark.long
def test_a_night_says_when_its_file_replaces_what_the_team_published(spark, tmp_path):
    def is_warned(records):
        night = matching.run(matching.parse_policy(POLICY), records, tmp_path, spark=spark)
        return any("differs from version 1" in one for one in night.warnings)

    assert not is_warned(CALLERS[:1])
    published = matching.parse_policy(f"{POLICY}max_window: 99\n")
    matching.open_store(tmp_path, spark).publish(published)
    assert is_warned(CALLERS[:2])
    assert not is_warned(CALLERS)

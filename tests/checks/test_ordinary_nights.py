import re

import pandas as pd
import pytest

import matching
from tests.checks.conftest import customers, night
from tests.checks.feeds import each, every
from tests.stores import command, keys_in


def test_growth_a_new_column_and_another_spelling_pass(spark, store, table):
    grown = pd.concat([each(table, "last_name", str.upper), customers(4000, start=3000)])
    done = night(spark, store, grown.assign(segment="retail", updated_at="2026-03-01"))
    assert done.changes == {"added": 4000, "updated": 3000, "deleted": 0}


@pytest.mark.long
def test_a_new_source_passes_though_it_joins_many_keys_and_so_does_one_alone(spark, store, table):
    others = table[1500:].reset_index()
    bridges = table[:1500].assign(ssn=others.ssn, email=others.email)
    assert night(spark, store, {"web": bridges}).key_events["merged"] > 150
    assert night(spark, store, table[1:]).sources == {"default": 2999, "web": 1500}


@pytest.mark.long
def test_a_column_that_comes_into_use_passes_though_it_joins_many_keys(spark, tmp_path, table):
    apart = table[:1000].assign(ssn=None, email=None, phone=None, dob=None, zip=None)
    night(spark, tmp_path, apart)
    assert night(spark, tmp_path, table[:1000]).key_events["merged"] > 100


def test_a_new_policy_passes_with_the_input_that_it_was_made_for(spark, store, table):
    rows = table.assign(dob=table.dob.str[:4])
    done = night(spark, store, rows, "fields.dob=text", "rules.same_person.thresholds.0.at=50")
    assert done.key_events["split"] > 200


def test_stewards_decisions_pass(spark, store, table):
    ids = list({key: record for record, key in keys_in(store).items()}.values())
    pairs = pd.DataFrame({"left_id": ids[:300], "right_id": ids[300:600]})
    matching.open_store(store).decide_from("merge", pairs, by="steward")
    assert night(spark, store, table[:2995]).key_events["merged"] > 290


@pytest.mark.long
def test_what_was_accepted_three_times_is_usual(spark, store, table):
    def turn_over(number, share=450):
        rows = pd.concat([table[share:], customers(share, start=3000 + 1000 * number)])
        return night(spark, store, rows, "checks.stale=off", accept=True).accepted

    assert [turn_over(number) for number in range(4)] == [True, True, True, False]
    assert turn_over(4, share=1200)


@pytest.mark.long
def test_a_slow_drift_shows_in_runs_and_in_the_report(spark, store, table, capsys):
    for step in (20, 10):
        night(spark, store, table.assign(zip=table.zip.mask(every(table, step), None)))
    assert command("runs", store, "--figures") == 0
    shown = re.search(r"default +zip +blank +(\S+)% +(\S+)% +(\S+)%", capsys.readouterr().out)
    blank = 100 * table.zip.isna().mean()
    assert list(map(float, shown.groups())) == pytest.approx([blank, blank + 5, blank + 10], abs=1)
    page = matching.open_store(store).report(values=False).html
    assert re.search(rf"(?s)zip</b></td><td[^>]*>blank<.{{,400}}>{shown[3]}%<", page)

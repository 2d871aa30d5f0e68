import re

import numpy as np
import pandas as pd
import pytest

import matching
from tests.checks.conftest import customers, night
from tests.checks.feeds import each, every
from tests.stores import command, keys_in

CAMPAIGN, CLEAN_UP = range(60, 65), 130
EDITS = [["street", "city", "zip"], ["phone"], ["email"], ["last_name"], ["first_name"], ["dob"]]


def ordinary_nights(size, seed, nights=200):
    """Each night's whole table, and its changes. A campaign's records are thin, and of one town."""
    rng, table, start = np.random.default_rng(seed), customers(size, seed), size
    yield table, table
    for day in range(nights):
        pace = rng.lognormal(0, 0.4) * (0.1 if day % 7 > 4 else 1) * (10 if day in CAMPAIGN else 1)
        rates = (0.003 * pace, 0.001 * pace, 0.008 * pace, 0.001 * min(pace, 1))
        new, again, edited, gone = (rng.poisson(rate * len(table)) for rate in rates)
        gone = len(table) // 20 if day == CLEAN_UP else gone
        count = new + again + edited + 1
        others, start = customers(count, seed, start), start + count
        table = table.sample(frac=1, random_state=rng).reset_index(drop=True)
        deleted, table = table[:gone], table[gone:].reset_index(drop=True)
        for row, kind in enumerate(rng.choice(6, edited, p=[0.4, 0.25, 0.2, 0.07, 0.05, 0.03])):
            table.loc[row, EDITS[kind]] = others.loc[row, EDITS[kind]]
        added = others[edited : edited + new].copy()
        if day in CAMPAIGN:
            added = added.assign(dob=None, ssn=None, city="Springfield", zip="01103")
        returned = table[edited : edited + again].assign(
            record_id=others.record_id.values[count - again :]
        )
        arrived = pd.concat([table[:edited], added, returned])
        arrived["updated_at"] = str(pd.Timestamp("2026-01-01") + pd.Timedelta(days=day))
        table = pd.concat([table[edited:], arrived])
        yield table, pd.concat([arrived, deleted.assign(gone="yes")])


@pytest.mark.long
def test_200_ordinary_nights_have_at_most_two_false_alarms(spark, tmp_path):
    """A large source and a small one. Every third night brings only their changes."""
    alarms, passes = [], "passes={a: {window: [email]}, b: {window: [last_name, dob]}}"
    for day, (crm, shop) in enumerate(
        zip(ordinary_nights(3000, 1), ordinary_nights(300, 2), strict=True)
    ):
        changes = day % 3 == 1
        inputs = {"crm": crm[changes], "shop": shop[changes]}
        done = night(spark, tmp_path, inputs, passes, changes=changes, accept=True)
        alarms += [done.alarms] * done.accepted
    assert done.sources == {"crm": len(crm[0]), "shop": len(shop[0])}
    print(f"{len(alarms)} false alarms: {alarms}")
    assert len(alarms) <= 2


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


def test_a_slow_drift_shows_in_runs_and_in_the_report(spark, store, table, capsys):
    for step in (20, 10):
        night(spark, store, table.assign(zip=table.zip.mask(every(table, step), None)))
    assert command("runs", store, "--figures") == 0
    shown = re.search(r"default +zip +blank +(\S+)% +(\S+)% +(\S+)%", capsys.readouterr().out)
    blank = 100 * table.zip.isna().mean()
    assert list(map(float, shown.groups())) == pytest.approx([blank, blank + 5, blank + 10], abs=1)
    page = matching.open_store(store).report(values=False).html
    assert re.search(rf"(?s)zip</b></td><td[^>]*>blank<.{{,400}}>{shown[3]}%<", page)

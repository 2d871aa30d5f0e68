import json

import numpy as np
import pandas as pd
import pytest

import matching
from tests.checks.conftest import POLICY, customers, night, policy
from tests.checks.feeds import BROKEN, MORE_BROKEN, each, every, swap
from tests.stores import command, files_but_stops, frame_of, keys_in, read


def stop(*arguments, **options):
    with pytest.raises(matching.LimitError) as stopped:
        night(*arguments, **options)
    return str(stopped.value)


@pytest.mark.parametrize("kind", BROKEN)
def test_a_broken_feed_stops_before_linking_and_changes_no_file(engine, store, table, kind):
    (check, harm), files, stages = BROKEN[kind], files_but_stops(store), []
    message = stop(engine, store, harm(table), progress=stages.append)
    assert f"[checks.{check}" in message
    assert 'source "default"' in message
    assert "@" not in message
    assert stages == ["read", "prepare"]
    assert files_but_stops(store) == files


@pytest.mark.long
@pytest.mark.parametrize("kind", MORE_BROKEN)
def test_other_kinds_stop_too(spark, store, table, kind):
    check, harm = MORE_BROKEN[kind]
    assert f"[checks.{check}" in stop(spark, store, harm(table))


@pytest.mark.long
def test_the_same_feeds_stop_on_a_table_of_300(spark, tmp_path):
    small = customers(300)
    night(spark, tmp_path, small)
    for check, harm in BROKEN.values():
        assert f"[checks.{check}" in stop(spark, tmp_path, harm(small))


def test_a_wrong_encoding_stops_though_it_spoils_few_names(spark, tmp_path, table):
    right = table.assign(last_name=table.last_name.mask(every(table, 70), table.last_name + "ö"))
    night(spark, tmp_path, right)
    wrong = each(right, "last_name", lambda name: name.encode().decode("latin-1"))
    assert 'column "last_name"' in (message := stop(spark, tmp_path, wrong))
    assert "[checks.garbled" in message


def test_harm_to_columns_that_no_rule_reads_stops(spark, tmp_path, table):
    rows = table[:600].assign(consent=["Y", "Y", "N"] * 200, spent=[f"{n}.50" for n in range(600)])
    night(spark, tmp_path, rows)
    message = stop(spark, tmp_path, rows.assign(consent="Y", spent=rows.spent.str.replace(".", "")))
    assert 'column "consent": 200 of 200 stored refusals would be lost' in message
    assert "[checks.scaled" in message
    assert "[checks.emptied" in stop(spark, tmp_path, rows.assign(spent=None))
    ordinary = rows.assign(consent=rows.consent.mask(every(rows, 7), "N"), spent="12.25")
    assert night(spark, tmp_path, ordinary).published


@pytest.mark.parametrize("form", ["$1,{:03}.50", "1.{:03},50 EUR"])
def test_amounts_are_checked_however_they_are_written(spark, tmp_path, table, form):
    rows = table[:300].assign(spent=[form.format(n) for n in range(300)])
    night(spark, tmp_path, rows)
    cents = [f"1{n:03}50" for n in range(300)]
    assert "[checks.scaled" in stop(spark, tmp_path, rows.assign(spent=cents))
    assert "[checks.emptied" in stop(spark, tmp_path, rows.assign(spent="0.00"))
    plain = [f"1{n:03}.5" for n in range(300)]
    assert night(spark, tmp_path, rows.assign(spent=plain)).published


def test_an_old_file_stops_with_update_times_and_without(spark, store, table):
    newer = table.assign(updated_at=table.updated_at.mask(every(table, 50), "2026-02-01"))
    night(spark, store, pd.concat([newer, customers(40, start=3000)]))
    message = stop(spark, store, table)
    assert "60 of 60 updated records are older" in message
    assert "lacks the 40 records that the last run added" in message


@pytest.mark.parametrize(
    ("check", "harm"),
    [
        ("blank", lambda t: t.assign(dob=None)),
        ("unlike", lambda t: swap(t, "street", "city")),
        ("commonest", lambda t: t.assign(phone=t.phone.mask(every(t, 2), "617-482-1101"))),
    ],
)
def test_changes_that_bring_only_new_records_are_held_to_the_stored(spark, store, check, harm):
    assert f"[checks.{check}" in stop(spark, store, harm(customers(150, start=3000)), changes=True)


def test_few_changes_stop_if_most_of_them_do_harm(spark, store, table):
    few = table[:100]
    assert "[checks.blank" in stop(spark, store, few.assign(zip=None), changes=True)
    slipped = few.assign(email=np.roll(few.email, 1), phone=np.roll(few.phone, 1))
    assert "[checks.shuffled" in stop(spark, store, slipped, changes=True)
    assert "900 of 3,000" in stop(spark, store, table[:900].assign(gone="yes"), changes=True)


def test_a_source_that_one_table_loses_stops_and_its_column_is_named(spark, tmp_path, table):
    rows = table[:600].assign(system=["crm", "web"] * 300).rename(columns={"dob": "Born"})
    own = ["record.source=system", "fields.dob.column=Born"]
    night(spark, tmp_path, rows, *own)
    crm = rows[rows.system == "crm"].assign(Born=None)
    message = stop(spark, tmp_path, crm, *own)
    assert 'source "web": the input has none of its 300 records' in message
    assert 'source "crm", column "Born" (field "dob")' in message


@pytest.mark.parametrize(
    ("rows", "sharing", "checks"), [(60, 60, ["largest_cluster"]), (800, 2, ["keys", "agreement"])]
)
def test_wrong_merges_stop_a_night_whose_input_was_let_through(
    spark, store, table, rows, sharing, checks
):
    shared, files = table.copy(), files_but_stops(store)
    numbers = np.arange(rows) // sharing
    shared.loc[: rows - 1, "ssn"] = [f"{412_345_678 + 1371 * n}" for n in numbers]
    shared.loc[: rows - 1, "email"] = [f"desk{n}@shop.example.org" for n in numbers]
    message = stop(spark, store, shared, "checks.all.sources.default=off")
    assert [check for check in checks if f"[checks.{check}" in message] == checks
    assert files_but_stops(store) == files


def test_a_broken_feed_stops_on_the_night_of_a_new_policy(spark, store, table):
    message = stop(spark, store, table.assign(dob=None), "fields.zip=text")
    assert 'column "dob"' in message
    assert "zip" not in message


@pytest.mark.long
def test_a_dry_run_shows_and_accept_publishes_once(spark, store, table, tmp_path, capsys):
    cut, summary = tmp_path / "cut.csv", tmp_path / "summary.json"
    table[:2100].assign(zip=table.zip[:2100].mask(every(table[:2100], 100), "02139")).to_csv(
        cut, index=False
    )
    run, files = (
        ("run", "--input", cut, "--store", store, "--summary", summary),
        files_but_stops(store),
    )
    assert command(*run) == 4
    assert "900 of 3,000 stored records" in json.loads(summary.read_text())["error"]
    capsys.readouterr()

    assert command(*run, "--dry-run") == 4
    shown, dry = capsys.readouterr().out, json.loads(summary.read_text())
    assert f"default:{min(table.record_id[2100:])}" in shown
    assert "key retired" in shown
    assert "[checks.deleted, limit 8%]" in shown
    assert "02139" not in shown + summary.read_text()
    assert (dry["published"], dry["dry_run"]) == (False, True)
    assert files_but_stops(store) == files
    rehearsed = matching.run(None, cut, store, dry_run=True)
    assert {one.values["zip"][1] for one in rehearsed.examples if one.values} == {"02139"}

    assert command(*run, "--accept") == 0
    done = json.loads(summary.read_text())
    assert all(dry[name] == done[name] for name in ("keys", "changes", "key_events", "alarms"))
    assert len(keys_in(store)) == 2100
    noted = {row["run_id"]: json.loads(row["statistics"]) for row in read(store, "runs")}
    assert [noted[run]["accepted"] for run in (1, 2)] == [False, True]
    capsys.readouterr()
    assert command("runs", store) == 0
    assert capsys.readouterr().out.count("accepted") == 1
    assert "Accepted in spite" in matching.open_store(store).report().html
    assert "[checks.deleted" in (message := stop(spark, store, table[:1500]))
    assert "The last run was accepted" in message


def test_a_dry_run_makes_no_store(spark, tmp_path, table):
    summary = night(spark, tmp_path / "new", table[:50], dry_run=True)
    assert (summary.records, [one.change for one in summary.examples]) == (50, ["added"] * 3)
    assert not (tmp_path / "new").exists()


@pytest.mark.long
def test_the_policy_moves_a_limit_or_switches_it_off(spark, store, table):
    assert "limit 0.2%" in stop(spark, store, table[:2990], "checks.deleted=0.2")
    assert "limit 25%" in stop(spark, store, table[:2100], "checks.deleted=25")
    both = table[:2100].assign(dob=None, phone=None)
    message = stop(spark, store, both, "checks={deleted: 35, blank: {fields: {dob: off}}}")
    assert ("phone" in message, "dob" in message, "deleted" in message) == (True, False, False)
    assert night(spark, store, both, "checks=off").alarms == []
    with pytest.raises(matching.LimitError):  # An override of the checks is not taken over.
        matching.run(None, frame_of(spark, [], list(table)), store)


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("checks.delted=5", 'Did you mean "deleted"'),
        ("checks.deleted=no", 'a percentage, such as 20, or "off"'),
        ("checks.deleted=-1", "a percentage"),
        ("checks.blank.fields.bod=5", 'unknown field "bod"'),
        ("checks=5", "no one limit suits all"),
    ],
)
def test_a_mistake_in_the_checks_is_named(override, words):
    with pytest.raises(matching.PolicyError, match=words):
        matching.load_policy(POLICY, [override])


def test_a_stream_stops_at_a_broken_batch_until_its_number_is_accepted(spark, store, table):
    batch = frame_of(spark, table[:100].assign(zip=None).to_numpy().tolist(), list(table))
    with pytest.raises(matching.LimitError, match=r"accept=\[7\]"):
        matching.stream_into(store, policy(), accept=[6])(batch, 7)
    matching.stream_into(store, policy(), accept=[7])(batch, 7)
    assert [run.accepted for run in matching.open_store(store).runs()] == [False, True]

"""The notebooks, cell by cell, with what Databricks puts in a notebook's namespace."""

import json
import re
from types import SimpleNamespace

import pytest
from ruamel.yaml import YAML

from matching import LimitError, open_store
from matching.demo.customers import generate_customers
from tests.processes import ROOT

NOTEBOOKS = ROOT / "notebooks"


@pytest.fixture
def run_notebook(spark, monkeypatch):
    monkeypatch.chdir(NOTEBOOKS)

    def run(name, spark=spark, **parameters):
        widgets, shown, exits = {}, [], []

        def declare(widget, default, *_):
            widgets[widget] = str(parameters.pop(widget, default))

        dbutils = SimpleNamespace(
            widgets=SimpleNamespace(text=declare, dropdown=declare, get=widgets.__getitem__),
            notebook=SimpleNamespace(exit=exits.append),
        )
        names = {"spark": spark, "dbutils": dbutils, "display": lambda f: shown.append(f.collect())}
        source = (NOTEBOOKS / name).read_text()
        assert source.startswith("# Databricks notebook source\n")
        for cell in source.split("\n# COMMAND ----------\n"):
            exec(compile(cell, name, "exec"), names)
        assert not parameters, "no widget has these names"
        return SimpleNamespace(**names, shown=shown, exits=exits)

    return run


@pytest.fixture
def customers():
    return generate_customers(300).drop(columns=["entity_id", "household_id"])


def test_first_match(run_notebook, tmp_path):
    keys, golden = run_notebook("first_match.py", store=tmp_path / "store").shown
    clusters = {"".join(r.record_id for r in keys if r.match_key == g.match_key) for g in golden}
    assert clusters == {"12", "3", "456", "7"}
    assert ("Robert", "rob@mail.example") in {(row.first_name, row.email) for row in golden}


def test_tuning(run_notebook, customers, tmp_path):
    customers.to_csv(tmp_path / "customers.csv", index=False)
    ran = run_notebook("tuning.py", input=tmp_path / "customers.csv", store=tmp_path / "store")
    _, weakest, _, events = ran.shown
    assert ran.forecast.pairs >= ran.before.pairs_scored > 0
    assert 20 <= weakest[0].score < 26
    assert ran.after.keys > ran.before.keys
    assert "split" in {event.event for event in events}


@pytest.mark.long
def test_nightly(run_notebook, customers, tmp_path):
    customers[:290].to_csv(tmp_path / "all.csv", index=False)
    customers[290:].to_csv(tmp_path / "new.csv", index=False)
    store, new = tmp_path / "store", tmp_path / "new.csv"
    run_notebook(
        "nightly.py", policy="../conf/people.yaml", input=tmp_path / "all.csv", store=store
    )
    with pytest.raises(KeyError, match="change"):
        run_notebook("nightly.py", input=new, store=store, holds="change")
    with pytest.raises(LimitError, match="290 of 290 stored records would be deleted"):
        run_notebook("nightly.py", input=new, store=store)
    (answer,) = run_notebook("nightly.py", input=new, store=store, checks="dry_run").exits
    assert json.loads(answer)["alarms"]
    (answer,) = run_notebook("nightly.py", input=new, store=store, holds="changes").exits
    summary = json.loads(answer)
    assert (summary["run_id"], summary["records"], summary["changes"]["added"]) == (2, 300, 10)


@pytest.mark.long
def test_stream(run_notebook, jvm, customers, tmp_path):
    places = {name: tmp_path / name for name in ("events", "store", "checkpoint")}
    jvm.createDataFrame(customers[:20]).write.save(str(places["events"]), "delta")
    (changes,) = run_notebook("stream.py", jvm, policy="../conf/people.yaml", **places).shown
    (run,) = open_store(places["store"], jvm).runs()
    assert run.records == 20
    assert [row.change for row in changes] == ["insert"] * run.keys


def test_the_bundle_fills_each_widget_of_its_notebook():
    bundle = YAML(typ="safe").load(ROOT / "databricks.yml")
    job = bundle["resources"]["jobs"]["nightly"]
    notebook = (ROOT / job["tasks"][0]["notebook_task"]["notebook_path"]).read_text()
    widgets = re.findall(r'widgets\.(?:text|dropdown)\("(\w+)"', notebook)
    assert [parameter["name"] for parameter in job["parameters"]] == widgets
    assert (ROOT / bundle["variables"]["policy"]["default"]).is_file()


@pytest.mark.long
def test_mailing_list(run_notebook, tmp_path):
    ran = run_notebook("mailing_list.py", store=tmp_path / "store")
    mailed = {row.household_key: row.addressees for row in ran.shown[0]}
    assert len(mailed) == len(ran.shown[0]) < 0.8 * ran.summary.keys
    assert any(" and " in names for names in mailed.values())
    refusing = ran.crm.contact_id[ran.crm["Do Not Contact"] == "Y"]
    keys = ran.store.table("match_keys").toPandas().set_index("record_id").match_key[refusing]
    people = ran.people.toPandas()
    refusers, others = (people[people.match_key.isin(keys) == one] for one in (True, False))
    assert len(refusers) > 20
    for one in refusers.itertuples():
        has_namesake = one.name in set(others.name[others.household_key == one.household_key])
        assert has_namesake or one.name not in mailed.get(one.household_key, "").split(" and ")

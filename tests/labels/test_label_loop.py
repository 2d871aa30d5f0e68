"""Sampling, labelling, learning and measuring, through a real store."""

import json
import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest

import matching
from matching.cli.app import main
from matching.demo.customers import generate_customers
from matching.engine.delta.tables import DeltaTables
from matching.labels.pairs import AUDIT, DIFFERENT, MATCH, Label
from matching.labels.stage import pool
from matching.labels.stage.auditing import latest_audit
from matching.labels.stage.kept import latest_sample, standing_labels, store_labels
from matching.learning.stage.relearning import learn_again

# It merges families that share a surname and a street, and misses everyone who moved.
POLICY = """
version: 1
record: {id: record_id}
fields: {first_name: text, last_name: text, street: text, email: text}
rules:
  alike:
    compare:
      - {field: first_name, using: exact, weight: 20}
      - {field: last_name, using: exact, weight: 40}
      - {field: street, using: exact, weight: 40}
    thresholds: [{at: 80, action: merge}]
passes:
  by_street: {window: [street]}
golden:
  keep: [first_name, last_name]  # ours
"""


@pytest.fixture(scope="module")
def people():
    table = generate_customers(400).drop(columns=["source", "household_id"], errors="ignore")
    return table.assign(record_id=[f"{number:05}" for number in range(len(table))])


@pytest.fixture(scope="module")
def audited(spark, people, tmp_path_factory):
    folder = tmp_path_factory.mktemp("audited")
    records = people.drop(columns="entity_id")
    matching.run(matching.parse_policy(POLICY), records, folder / "store", spark=spark)
    matching.open_store(folder / "store", spark).sample("audit", 150, to=folder / "audit.csv")
    return folder


@pytest.fixture
def folder(audited, tmp_path):
    return shutil.copytree(audited, tmp_path / "copy")


def answered(sheet, people):
    entities = people.set_index("record_id")["entity_id"]
    same = sheet["left_id"].map(entities) == sheet["right_id"].map(entities)
    return sheet.assign(label=same.map({True: "y", False: "N"}))


def audit_sheet(folder, people):
    return answered(pd.read_csv(folder / "audit.csv", dtype=str), people)


def test_an_audit_saved_by_a_spreadsheet_holds_the_true_figures(spark, folder, people, capsys):
    sheet = audit_sheet(folder, people)
    mangled = sheet.astype({"left_id": int, "right_id": int}).sort_values("left_last_name")
    mangled.to_csv(folder / "saved.csv", sep=";", index=False)
    with pytest.raises(SystemExit) as ended:
        main(["evaluate", str(folder / "store"), "--labels", str(folder / "saved.csv"), "--json"])
    assert ended.value.code == 0
    found = json.loads(capsys.readouterr().out)

    store = matching.open_store(folder / "store", spark)
    truth = store.evaluate(people[["record_id", "entity_id"]], brief=True)
    low, high = found["pairwise"]["precision_interval"]
    assert 0 < low <= truth.pairwise.precision <= high < 1
    # This policy misses pairs that look less alike than all the near ones.
    assert found["pairwise"]["recall_interval"] is None
    assert truth.pairwise.recall <= float(found["notes"][0].split("at most ")[1][:-1]) < 0.95
    assert found["merged_pairs"] == truth.true_pairs - truth.missed_pairs + truth.false_pairs
    kept = latest_audit(DeltaTables(spark, str(folder / "store")))
    assert kept.pairwise.precision_interval == (low, high)


def test_pairs_for_learning_are_new_and_teach_but_do_not_measure(spark, folder, people):
    store, earlier = matching.open_store(folder / "store", spark), audit_sheet(folder, people)[:30]
    sheet = store.sample("learning", 40, labels=earlier, to=folder / "audit.csv")
    assert len(sheet) == 40 and sheet["label"].isna().all()
    assert sheet.merge(earlier, on=["left_id", "right_id"]).empty
    assert (sheet["left_street"].str.lower() != sheet["right_street"].str.lower()).any()

    sheet = answered(sheet, people)
    with pytest.raises(matching.MatchlakeError, match="not drawn at random"):
        store.evaluate(labels=sheet)
    by_hand = pd.DataFrame({"left_id": ["00001"], "right_id": ["2"], "label": [True]})
    with pytest.raises(matching.MatchlakeError, match='row 1: there is no record "2"'):
        matching.init(people, id="record_id", labels=[sheet, by_hand], spark=spark)

    policy = learn_again(DeltaTables(spark, str(folder / "store")))
    assert "alike" not in policy.settings.rules
    assert policy.settings.record.id == "record_id"
    assert "keep: [first_name, last_name]  # ours" in policy.text


def test_erase_reaches_labels_and_samples(spark, folder):
    tables = DeltaTables(spark, str(folder / "store"))
    doomed, *others = latest_sample(tables, AUDIT).pairs
    spared, withdrawn, *_ = (one for one in others if doomed.left not in one.pair)
    store_labels(tables, [Label(*one.pair, MATCH) for one in (spared, withdrawn)])
    store_labels(tables, [Label(*withdrawn.pair, None), Label(*doomed.pair, MATCH)])
    record_id = doomed.left[-5:]
    matching.open_store(folder / "store", spark).erase(record_id)

    for name in ("labels", "samples"):
        for file in (folder / "store" / name).glob("*.parquet"):
            assert record_id not in pq.read_table(file)["left_id"].to_pylist()
    assert standing_labels(tables) == {spared.pair: MATCH}
    store_labels(tables, [Label(*spared.pair, DIFFERENT)])
    assert standing_labels(tables) == {spared.pair: DIFFERENT}


def test_a_run_without_merges_is_audited_and_learned_again(spark, people, tmp_path):
    text = POLICY.replace("action: merge", "action: notify") + "final: {rules: [alike]}\n"
    records = people.drop(columns="entity_id")
    matching.run(matching.parse_policy(text), records, tmp_path, spark=spark)
    store = matching.open_store(tmp_path, spark)
    found = store.evaluate(labels=answered(store.sample("audit", 40), people))
    assert (found.merged_pairs, found.pairwise.recall) == (0, 0)

    settings = learn_again(DeltaTables(spark, str(tmp_path))).settings
    assert settings.final.rules == ("alike",)
    assert all(one.rules == ("learned",) for one in settings.passes.values())


@pytest.mark.long
def test_spark_draws_the_same_audit(jvm, folder):
    drawn = matching.open_store(folder / "store", jvm).sample("audit", 150)
    assert drawn["exact_ids"].tolist() == pd.read_csv(folder / "audit.csv")["exact_ids"].tolist()


@pytest.mark.long
def test_an_audit_of_duplicate_free_sources_finds_the_misses(engine, spark, tmp_path, monkeypatch):
    # Streets of six namesakes, each in both sources. On the last streets, b has other first names.
    a = pd.DataFrame(
        [(f"{n}", f"first{n}", f"last{n // 6}", f"street{n // 6}", "") for n in range(120)],
        columns=["record_id", "first_name", "last_name", "street", "email"],
    )
    b = a.assign(first_name=a["first_name"].where(a.index < 108, "other" + a["record_id"]))
    text = POLICY.replace("at: 80", "at: 90") + "guards: {duplicate_free: [a, b]}\n"
    matching.run(matching.parse_policy(text), {"a": a, "b": b}, tmp_path, spark=spark)
    # As on large data, most merged pairs are not drawn.
    monkeypatch.setattr(pool, "MAX_MERGED_PAIRS", 40)
    sheet = matching.open_store(tmp_path, engine).sample("audit", 1000)
    near = sheet[sheet["stratum"] > 4]
    assert (near["left_source"] == near["right_source"]).mean() < 0.1
    assert (near["left_id"] == near["right_id"]).sum() == 12
    assert near["left_id"][near["stratum"] < 8].astype(int).min() >= 108


@pytest.mark.parametrize("marked", ["y", "N"])
def test_an_audit_with_one_answer_and_blanks_gives_no_figure(spark, folder, people, marked):
    sheet = audit_sheet(folder, people)
    sheet["label"] = sheet["label"].where(sheet["label"] == marked)
    with pytest.raises(matching.MatchlakeError, match="A blank is no answer"):
        matching.open_store(folder / "store", spark).evaluate(labels=sheet)


def test_a_sample_of_mapped_sources_shows_every_column_readably(spark, tmp_path):
    policy = """
    version: 1
    sources:
      gym: {id: member, columns: {name: who, phone: {from: "array(home, mobile)"}}}
    fields: {name: text}
    rules:
      alike:
        compare: [{field: name, using: exact, weight: 100}]
        thresholds: [{at: 100, action: merge}]
    passes: {by_name: {window: [name]}}
    """
    gym = pd.DataFrame(
        {"member": ["1", "2"], "who": "Ann Lee", "home": "11", "mobile": ["22", ""], "born": "1980"}
    )
    matching.run(matching.parse_policy(policy), {"gym": gym}, tmp_path, spark=spark)
    sheet = matching.open_store(tmp_path, spark).sample("learning", 1)
    assert sheet.filter(like="left_").to_dict("records") == [
        {"left_id": "1", "left_name": "Ann Lee", "left_phone": "11; 22", "left_born": "1980"}
    ]

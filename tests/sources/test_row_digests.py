"""Records with no ids."""

import pandas as pd

import matching
from matching.demo.customers import generate_customers
from tests.stores import command, contacts, keys_in, people, read

COLUMNS = ["name", "phone", "email"]


def test_rows_keep_their_ids_and_copies_are_numbered(engine, tmp_path):
    policy = contacts("record.id=row_digest")
    files = [
        people(engine, text, COLUMNS) for text in ("ann 1 -; ann 1 -; bob - 2", "ann 1 -; bob 2 -")
    ]
    assert matching.run(policy, files, tmp_path).keys == 3
    before = keys_in(tmp_path)
    assert sorted(one.partition("-")[2] for one in before) == ["", "", "", "2", "3"]
    reordered = pd.DataFrame(
        {"Email": [None, "2", None, None, None], "phone": [2, None, 1, 1, 1], "new": None}
    ).assign(name=["bob", "bob", "ann", "ann", "ann"])
    matching.run(policy, reordered, tmp_path, spark=engine)
    assert keys_in(tmp_path) == before


def test_init_offers_row_digests_and_says_what_they_cost(spark, tmp_path, capsys):
    customers = generate_customers(600).drop(columns=["record_id", "entity_id", "household_id"])
    customers.to_csv(file := tmp_path / "people.csv", index=False)
    init = ["init", "--input", file, "--out", policy := tmp_path / "policy.yaml"]
    for named, status in (([], 2), (["--id", "id"], 2), (["--id", "row_digest"], 0)):
        assert command(*init, *named) == status
        said = " ".join(capsys.readouterr().err.split())
        assert "counts as deleted and added" in said and ("--id row_digest" in said or not status)
    assert command("run", policy, "--input", file, "--store", tmp_path / "store") == 0
    assert len(keys_in(tmp_path / "store")) == 600 > len(read(tmp_path / "store", "golden_records"))

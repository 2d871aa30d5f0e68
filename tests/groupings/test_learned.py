"""The groupings that `init` writes, with no edits."""

import pandas as pd
import pyarrow as pa
import pytest

import matching
from matching.clusters.trees import trees_of
from matching.demo.customers import generate_customers


def keys_by_record(store, name):
    keys = store.table("match_keys").join(store.table(f"{name}_keys"), "match_key").toPandas()
    return keys.set_index("record_id")[f"{name}_key"]


@pytest.mark.long
def test_a_large_family_is_a_household_and_a_care_home_is_none(spark, tmp_path):
    customers = generate_customers(1500)
    truth = customers[["record_id", "household_id"]].copy()
    once = customers.drop_duplicates("entity_id", keep=False).dropna(subset=["first_name"])
    once = once.drop_duplicates("first_name").drop_duplicates("household_id").index
    home, family = once[:14], once[14:23]
    place = ["street", "city", "zip"]
    customers.loc[home, place] = "7 Rest Lane", "Salem", "01970"
    customers.loc[home[:3], "phone"] = "978-741-2200"
    customers.loc[family, [*place, "last_name"]] = "8 Rest Lane", "Salem", "01970", "Quiverfull"
    block = once[23:37]
    customers.loc[block, place] = "9 Rest Lane", "Salem", "01970"
    customers.loc[block[2:], "street"] = [f"9 Rest Lane Apt {n // 2}" for n in range(12)]
    truth = truth.drop([*home, *family, *block])
    records = customers.drop(columns=["entity_id", "household_id"])
    policy = matching.init(records, id="record_id", spark=spark)
    matching.run(policy, records, tmp_path / "store", spark=spark)
    store = matching.open_store(tmp_path / "store", spark)
    keys = keys_by_record(store, "household")
    assert keys[customers.record_id[home]].is_unique
    assert keys[customers.record_id[family]].nunique() == 1
    assert keys[customers.record_id[block]].nunique() == 2 + 6  # Two left their flat out.
    found = store.evaluate(truth, key="household_key", entity="household_id").pairwise
    assert found.precision > 0.98 and found.f1 > 0.8


@pytest.mark.long
def test_sisters_and_their_tree(spark, shared, tmp_path):
    erp = pd.read_csv(shared / "data/suppliers/erp.csv", dtype=str)
    erp = erp.sort_values("NAME1")[:700].reset_index(drop=True)
    alone = erp.drop_duplicates("STRAS", keep=False).dropna(subset=["STRAS", "STCEG"])
    a, b, c, d, e, f, g, *rest = alone.LIFNR[::20]
    parents = {b: a, c: b, a: a, d: e, e: d, f: "none", g: "none"}
    erp["Parent"] = erp.LIFNR.map(parents)
    erp.loc[erp.LIFNR.isin(rest), ["STRAS", "PSTLZ", "ORT01"]] = "Treuhandweg 1", "60311", "Mainz"
    policy = matching.init(erp, id="LIFNR", spark=spark)
    matching.run(policy, erp, tmp_path / "store", spark=spark)
    store = matching.open_store(tmp_path / "store", spark)
    keys = keys_by_record(store, "company_group")
    assert keys[a] == keys[c] != keys[d] == keys[e] and keys[f] != keys[g]
    assert len(rest) > 5 and keys[rest].is_unique
    assert keys["0000001913"] == keys["0000002269"]  # Beer Metall Nord and Süd, of one seat.
    tree = store.table("company_group_tree").join(store.table("match_keys"), "match_key")
    tree = tree.toPandas().set_index("record_id")
    assert (tree.top_key[c], tree.depth[c]) == (tree.match_key[a], 2)
    assert set(tree.loop[d]) == {tree.match_key[d], tree.match_key[e]}


def test_a_loop_is_named_and_not_followed():
    parents = {"a": None, "b": "a", "c": "b", "d": "e", "e": "f", "f": "d", "g": "f", "h": "a"}
    rows = {"match_key": [*parents], "group": [*"11122223"], "parent_key": [*parents.values()]}
    found = trees_of(pa.table(rows)).to_pydict()
    assert found["top_key"] == [*"aaa", *[None] * 4, "h"]
    assert found["depth"] == [0, 1, 2, *[None] * 4, 0]
    assert found["loop"] == [*[None] * 3, *[[*"def"]] * 4, None]

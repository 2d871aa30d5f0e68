"""Each merge method's example, and one contract for them all, from a single run."""

from datetime import date, datetime
from decimal import Decimal

import pytest
from pyspark.sql import functions as F

import matching
from matching.golden.methods import METHODS
from matching.pipeline.golden_records.merging import golden_records
from matching.policy.golden import NUMERIC_METHODS
from tests.stores import snapshot_in
from tests.trials import points_rule, policy_of

OWN_METHODS = """
def last_known(values):
    return next((one["value"] for one in reversed(values) if one["value"] is not None), None)

def describe(values):
    one = values[0]
    return "/".join([one["source"], one["record_id"], one["updated_at"], one["record"]["cluster"]])
"""
ALL_METHODS = (*METHODS, "own_methods:last_known")
# A cluster's records, newest first: source, text and number.
CLUSTERS = {
    "letters": [("a", "", None), ("a", "B", "56"), ("a", "A", "100"), ("a", "B", "420")],
    "blank": [("a", None, None), ("a", "", ""), ("a", " \t", " "), ("a", "n/a", "n/a")],
    "foreign": [("a", "山田", "٠.١"), ("a", "Иван", "０.２"), ("a", "محمد", "0.3")],
    "placeholder": [("a", "zzz", ""), ("a", "A", "")],
    "loner": [("a", " As it  Came ", "7")],
    "weighted": [
        ("x", "Alexander", ""),
        ("web", "Alan", ""),
        ("web", "Alan", ""),
        ("crm", "Al", ""),
    ],
    "five": [("a", letter, "") for letter in "DBEAC"],
}
TYPED = {
    "long": (2**40, 1),
    "double": (0.1, 0.2),
    "decimal(30, 18)": (Decimal("0.100000000000000001"), Decimal("2")),
    "boolean": (True, False),
    "date": (date(1999, 12, 31), date(2000, 1, 1)),
    "timestamp": (datetime(2020, 1, 1, 10, 30, 0, 5), datetime(2020, 6, 1)),
    "binary": (b"\xff\x00", b"a"),
    "array<string>": (["é", "b"], ["c"]),
    "map<string, int>": ({"a": 1}, {"b": 2}),
}
TYPED_COLUMNS = {kind: f"typed{number}" for number, kind in enumerate(TYPED)}
WEIGHTS = {"from": "text", "source_weights": {"crm": 4, "web": 3}, "length_weight": 5}


def column_of(method):
    return method.replace(":", "_")


def golden_columns():
    columns = {
        column_of(method): {
            "method": method,
            "from": "number" if method in NUMERIC_METHODS else "text",
        }
        for method in ALL_METHODS
    }
    columns["stack"]["into"] = ["stack", "stack_2", "stack_3"]
    columns |= {
        "distinct": {"method": "join", "from": "text", "separator": ", ", "distinct": True},
        "weighted": WEIGHTS,
        "one_source": WEIGHTS | {"max_sources": 1},
        "id_of_highest": {"from": "id", "highest": "text"},
        "newest": {"from": "text", "max_values": 3},
        "described": {"from": "text", "method": "own_methods:describe", "lowest": "length(text)"},
    }
    for name in TYPED_COLUMNS.values():
        columns[f"{name}_own"] = {"from": name, "method": "own_methods:last_known"}
        columns[f"{name}_ranked"] = {"from": name, "method": "ranked"}
    for name in list(TYPED_COLUMNS.values())[:3]:
        columns |= {f"{name}_{way}": {"from": name, "method": way} for way in NUMERIC_METHODS}
    return columns


def records():
    for cluster, members in CLUSTERS.items():
        for age, (source, text, number) in enumerate(members):
            yield {
                "id": f"{cluster}{9 - age}",
                "cluster": cluster,
                "seen": f"{2020 - age}-01-01",
            } | {"source": source, "text": text, "number": number}
    for place in (0, 1):
        values = {TYPED_COLUMNS[kind]: both[place] for kind, both in TYPED.items()}
        yield {
            "id": f"typed{place}",
            "cluster": "typed",
            "source": "a",
            "seen": "2020-01-01",
            "text": "t",
        } | values


@pytest.fixture(scope="module")
def store(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("methods")
    (folder / "own_methods.py").write_text(OWN_METHODS)
    policy = policy_of(
        {"cluster": "text", "text": {"ignore": ["zzz"]}},
        {"rule": points_rule({"field": "cluster", "weight": 1})},
        {"cluster": {"window": ["cluster"]}},
        folder,
        record={"id": "id", "source": "source", "updated_at": "seen"},
        golden={"pick": ["latest"], "columns": golden_columns()},
    )
    schema = [f"{name} string" for name in ("id", "cluster", "seen", "source", "text", "number")]
    schema += [f"{name} {kind}" for kind, name in TYPED_COLUMNS.items()]
    matching.run(policy, spark.createDataFrame(records(), ", ".join(schema)), folder / "store")
    return matching.open_store(folder / "store", spark)


@pytest.fixture(scope="module")
def golden(store):
    return {row.cluster: row for row in store.table("golden_records").collect()}


@pytest.fixture(scope="module")
def merged_again(spark, store):
    """With rows in another order and other partitions, and with ANSI mode the other way."""
    snapshot, ansi = snapshot_in(store), spark.conf.get("spark.sql.ansi.enabled")
    shuffled = snapshot.records.orderBy(F.rand(1)).repartition(5)
    spark.conf.set("spark.sql.ansi.enabled", ansi != "true")
    try:
        return {row.cluster: row for row in golden_records(snapshot.policy, shuffled).collect()}
    finally:
        spark.conf.set("spark.sql.ansi.enabled", ansi)


def test_the_methods_on_blank_b_a_b(golden):
    expected = {
        "first": None,
        "first_non_empty": "B",
        "join": "BAB",
        "join_with_spaces": "B A B",
        "distinct": "B, A",
        "add": "576",
        "average": "192",
        "most_frequent": "B",
        "stack": "B",
        "stack_2": "A",
        "stack_3": "B",
        "ranked": ["B", "A"],
    }
    assert {name: golden["letters"][name] for name in expected} == expected


def test_ranked(golden):
    assert golden["weighted"].weighted == ["Alan", "Alexander", "Al"]
    assert golden["weighted"].one_source == ["Al"]
    assert golden["five"].newest == ["D", "B", "E"]


def test_a_fields_placeholders_are_ordered_last(golden):
    assert golden["letters"].id_of_highest == "letters8"
    assert golden["placeholder"].id_of_highest == "placeholder8"


def test_a_function_gets_each_value_with_its_source_time_and_record(golden):
    assert golden["weighted"].described == "crm/weighted6/2017-01-01/weighted"


@pytest.mark.parametrize("method", ALL_METHODS)
def test_the_contract_of_a_merge_method(golden, merged_again, method):
    found = {cluster: row[column_of(method)] for cluster, row in golden.items()}
    assert found == {cluster: row[column_of(method)] for cluster, row in merged_again.items()}
    assert found["blank"] is None
    if method in NUMERIC_METHODS:
        assert found["loner"] == "7"
        assert found["foreign"] == {"add": "0.6", "average": "0.2"}[method]
    else:
        assert "".join(found["loner"]) == " As it  Came "
        assert "".join(found["foreign"]).replace(" ", "") in ("山田", "محمد", "山田Иванمحمد")


@pytest.mark.parametrize("kind", TYPED)
def test_values_keep_their_type(golden, merged_again, kind):
    name, (first, last) = TYPED_COLUMNS[kind], TYPED[kind]
    for row in (golden["typed"], merged_again["typed"]):
        assert (row[name], row[f"{name}_own"], row[f"{name}_ranked"]) == (
            first,
            last,
            [first, last],
        )


def test_typed_numbers_add_exactly(golden):
    row, names = golden["typed"], list(TYPED_COLUMNS.values())[:3]
    assert [row[f"{name}_add"] for name in names] == [
        2**40 + 1,
        0.3,
        Decimal("2.100000000000000001"),
    ]
    assert [row[f"{name}_average"] for name in names] == [2**39 + 0.5, 0.15, Decimal("1.05")]

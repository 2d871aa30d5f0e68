"""A steward's golden values, from the decision to its erasure."""

import shutil
from datetime import date, datetime, timezone
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import matching
from matching.golden.overrides import MisfitError, typed, written
from tests.golden.masters import dicts, golden_of, policy_with, rows, values
from tests.stores import command, events_in, files_of

POLICY = policy_with("fields.born=date", "golden.columns={phone: {}, spent: {method: add}}")
PEOPLE = """
id|who|name|phone   |born      |spent
1 |a  |Ann |        |1980-04-13|1
2 |a  |Anne|555-0102|          |2
3 |b  |Bo  |555-0103|          |
"""


@pytest.fixture(scope="module")
def first_night(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("overrides")
    matching.run(POLICY, rows(spark, PEOPLE), folder)
    return folder


@pytest.fixture
def store(spark, first_night, tmp_path):
    return matching.open_store(shutil.copytree(first_night, tmp_path / "store"), spark)


def night(store, changes=None):
    given = changes and rows(store.spark, "id|who|name|phone|born|spent|gone\n" + changes)
    return matching.run(None, given, store.location, spark=store.spark, changes=bool(changes))


def listed(store, names, **filters):
    return [values(row, names) for row in dicts(store.table("overrides", **filters))]


def test_an_override_is_a_decision_that_shows_in_lineage_and_can_be_undone(store):
    why = ("--by", "kim", "--why", "she rang")
    assert command("override", store.location, "2", "NAME=Ann=Marie", "phone=", *why) == 0
    assert listed(store, "decision_id column value status decided_by reason") == [
        (1, "name", "Ann=Marie", "waiting", "kim", "she rang"),
        (1, "phone", None, "waiting", "kim", "she rang"),
    ]
    night(store)
    golden = golden_of(store)["a"]
    assert values(golden, "name phone born") == ("Ann=Marie", None, "1980-04-13")
    assert events_in(store.location, 2) == {("changed", golden["match_key"], None)}

    store.undo(1)
    night(store)
    assert golden_of(store) == golden_of(store, 1)
    assert listed(store, "decision_id") == []
    origins = store.table("lineage", 2).where(f"match_key = '{golden['match_key']}'")
    assert {values(row, "column rule record_id") for row in dicts(origins)} >= {
        ("name", "override", "2"),
        ("phone", "override", "2"),
        ("born", "pick", "1"),
    }
    assert origins.where("column = 'name'").count() == 1
    assert store.table("lineage").where("rule = 'override'").isEmpty()


def test_it_stays_with_its_record_and_the_later_wins(store):
    store.override("3", {"name": "of 3"})
    store.override("2", {"name": "of 2"})
    night(store, "3|a|Bo||||")
    assert [row["name"] for row in golden_of(store).values()] == ["of 2"]
    assert listed(store, "record_id status") == [("3", "superseded"), ("2", "applied")]
    night(store, "2|c|Anne||||")
    assert {who: row["name"] for who, row in golden_of(store).items()} == {"a": "of 3", "c": "of 2"}
    night(store, "3|a|Bo||||yes")
    assert golden_of(store)["a"]["name"] == "Ann"
    assert listed(store, "record_id status") == [("3", "unused"), ("2", "applied")]


def test_stale_overrides_are_those_whose_source_values_changed(store):
    store.override("1", {"name": "Anna", "phone": "555-0100"})
    night(store, "2|a|Anne|555-0199||7|")
    assert listed(store, "column source_values_then source_values_now", only="stale") == [
        ("phone", ["555-0102"], ["555-0199"])
    ]
    assert golden_of(store)["a"]["phone"] == "555-0100"


def test_erase_leaves_nothing_of_an_override_or_of_the_values_that_it_noted(store, tmp_path):
    store.override("2", {"name": "Secret"}, why="private")
    store.override("1", {"phone": "555-0100"})
    night(store)
    store.erase("2")
    assert values(golden_of(store)["a"], "name phone") == ("Ann", "555-0100")
    assert listed(store, "record_id stale source_values_then") == [("1", True, None)]
    kept = [path for path in files_of(store.location) if path.suffix == ".parquet"]
    everything = str([pq.read_table(path).to_pylist() for path in kept])
    assert "555-0100" in everything
    assert not [word for word in ("Secret", "private", "555-0102", "Anne") if word in everything]


def test_a_file_of_overrides_is_stored_whole_or_not_at_all(store, tmp_path, capsys):
    file = tmp_path / "fixes.csv"
    file.write_text("record_id,column,value,why\n1,phone,0042,rang\n3,phone,,\n9,name,X,\n")
    assert command("override", store.location, "--file", file) == 2
    assert 'no record "9"' in capsys.readouterr().err
    file.write_text(file.read_text().replace("9,name,X,\n", ""))
    assert command("override", store.location, "--file", file) == 0
    assert listed(store, "decision_id value reason") == [(1, "0042", "rang"), (2, None, None)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1", "nmae=X"], 'no column "nmae". Did you mean "name"?'),
        (["1", "name=X", "born=soon"], '"born" takes a date'),
        (["1", "spent=lots"], '"spent" takes a number'),
        (["1", "id=7"], "names the record"),
        (["1", "name=X", "Name=Y"], "given twice"),
        (["1", "name"], "COLUMN=VALUE"),
        (["8", "name=X"], 'no record "8"'),
    ],
)
def test_a_bad_override_changes_nothing(spark, first_night, capsys, arguments, message):
    before = files_of(first_night)
    assert command("override", first_night, *arguments) == 2
    assert message in capsys.readouterr().err
    assert files_of(first_night) == before


def test_typed_columns_take_typed_values(engine, tmp_path):
    schema = "id string, who string, n int, day date, tags array<string>"
    matching.run(
        policy_with(), engine.createDataFrame([("1", "a", 1, None, ["x"])], schema), tmp_path
    )
    store = matching.open_store(tmp_path, engine)
    given = {"n": 7, "day": date(2024, 2, 29), "tags": ["y", "z"]}
    store.override("1", given)
    night(store)
    (change,) = dicts(store.table("golden_changes", since=1))
    assert values(change, "change n day tags") == ("update", *given.values())
    assert listed(store, "status") == [("applied",)] * 3


@pytest.mark.parametrize(
    ("kind", "value", "misfits"),
    [
        (pa.int32(), -5, ["1.5", "1,000", "0x10", str(2**31)]),
        (pa.float64(), 0.1, ["nan", "1e999", "1,5"]),
        (pa.decimal128(5, 2), Decimal("1.25"), ["1.255", "1000"]),
        (pa.bool_(), False, ["maybe"]),
        (pa.date32(), date(2024, 2, 29), ["2023-02-29", "1/2/2024"]),
        (pa.timestamp("us", "UTC"), datetime(2024, 1, 2, 3, tzinfo=timezone.utc), ["noon"]),
        (pa.timestamp("us"), datetime(2024, 1, 2, 3), ["2024-01-02T03:00:00+01:00"]),
        (pa.binary(), b"\xff\x00", ["xyz"]),
        (pa.list_(pa.int64()), [1, 2], ['["a"]', "[1", "a"]),
        (pa.struct([("a", pa.int64())]), {"a": 1}, ['{"b": 1}', "3"]),
    ],
)
def test_a_value_comes_back_in_its_type_or_is_refused(kind, value, misfits):
    assert typed(written(value), kind).to_pylist() == [value]
    for text in misfits:
        with pytest.raises(MisfitError):
            typed(text, kind)

"""Groups, a column's own pick, `keep`, tidy forms, and judging by standard values."""

import pyarrow as pa
import pytest

import matching
from matching.columns import value_column
from matching.fields.spec import Field
from matching.fields.values import prepare_field
from matching.golden.tidy import tidied
from tests.golden.masters import dicts, golden_of, policy_with, rows, values
from tests.stores import read

PEOPLE = """
id|who|seen      |name          |street   |unit |city  |phone         |born
1 |a  |2020-01-01|Ann Lee       |5 Elm St |Apt 4|Boston|617-555-0142  |4/13/1980
2 |a  |2021-01-01|              |9 Oak Ave|     |Austin|(617) 555-0142|
3 |a  |2022-01-01|MCDONALD, ANN |         |     |      |512-555-0177  |
4 |b  |2020-01-01|Bo            |1 Ash Rd |     |Reno  |n/a           |soon
5 |b  |2021-01-01|              |         |     |Waco  |              |
6 |c  |2021-01-01|              |         |     |      |              |
"""
TYPED = (
    "record.updated_at=seen",
    "fields={who: identifier, name: full_name, born: date, phone: {type: phone, region: US}}",
)
GOLDEN = """golden={
  pick: [latest], default: fill, strategies: {fill: {method: first_non_empty}},
  groups: {address: {columns: [street, city], if_present: [unit, state]}},
  columns: {
    name: {tidy: true},
    born: {tidy: true},
    first_name_seen: {from: name, pick: [earliest]},
    phone: {method: most_frequent, judge_by: standard, tidy: true},
    by_spelling: {from: phone, method: most_frequent},
    phones: {from: phone, method: join, separator: /, distinct: true, judge_by: standard}}}"""


def run(spark, folder, *overrides):
    matching.run(policy_with(*TYPED, GOLDEN, *overrides), rows(spark, PEOPLE), folder)
    return matching.open_store(folder, spark)


@pytest.fixture(scope="module")
def store(spark, tmp_path_factory):
    return run(spark, tmp_path_factory.mktemp("master"))


def test_a_group_comes_whole_from_the_first_record_that_has_any_of_it(store):
    found = {who: values(row, "street unit city") for who, row in golden_of(store).items()}
    assert found == {
        "a": ("9 Oak Ave", None, "Austin"),
        "b": (None, None, "Waco"),
        "c": (None, None, None),
    }
    lineage = dicts(store.table("lineage").where("rule = 'address'"))
    assert sorted(values(row, "record_id column") for row in lineage) == [
        (record, column) for record in "25" for column in ("city", "street", "unit")
    ]


@pytest.mark.parametrize(
    ("pick", "cities"),
    [("{has: street}", ["Austin", "Reno"]), ("most_complete", ["Boston", "Reno"])],
)
def test_a_group_has_its_own_pick(spark, tmp_path, pick, cities):
    golden = golden_of(run(spark, tmp_path, f"golden.groups.address.pick=[{pick}]"))
    assert [golden[who]["city"] for who in "ab"] == cities


def test_the_majority_can_pick(spark, tmp_path):
    people = rows(spark, "id|who|name\n1|a|\n2|a|\n3|a|\n4|a|Anm\n5|a|Ann\n6|a|Ann\n7|b|")
    matching.run(policy_with("golden.pick=[{most_frequent: name}]"), people, tmp_path)
    assert sorted(row["id"] for row in read(tmp_path, "golden_records")) == ["5", "7"]


def test_a_column_has_its_own_pick(store):
    assert golden_of(store)["a"]["first_name_seen"] == "Ann Lee"


def test_one_phone_in_two_formats_is_one(store):
    assert values(golden_of(store)["a"], "phone by_spelling phones") == (
        "+16175550142",
        "512-555-0177",
        "512-555-0177/(617) 555-0142",
    )


def test_tidy_columns_leave_invalid_values_as_they_came(store):
    golden = golden_of(store)
    assert values(golden["a"], "name born") == ("Ann McDonald", "1980-04-13")
    assert values(golden["b"], "name born phone") == ("Bo", "soon", None)


@pytest.mark.parametrize(
    ("kind", "text", "tidy"),
    [
        ("full_name", "O'BRIEN,  ANNE-MARIE", "Anne-Marie O'Brien"),
        ("full_name", "VAN DER BERG, JAN", "Jan van der Berg"),
        ("full_name", "SMITH, JOHN Q, JR.", "John Q Smith Jr."),
        ("full_name", "SMITH JR, JOHN", "John Smith Jr"),
        ("full_name", "John Smith, Jr.", "John Smith, Jr."),
        ("full_name", "henry ford iii", "Henry Ford III"),
        ("full_name", "VAN MORRISON", "Van Morrison"),
        ("full_name", "DeShawn macLeod", "DeShawn macLeod"),
        ("full_name", "ИВАН ПЕТРОВ", "Иван Петров"),
        ("full_name", "山田 太郎", "山田 太郎"),
        ("name", "STEELE, HOLLY & BRIAN", "Holly & Brian Steele"),
        ("name", "ACME HOLDINGS, INC", "ACME HOLDINGS, INC"),
        ("surname", "DE LA CRUZ", "de la Cruz"),
        ("surname", "LE", "Le"),
        ("given_name", "JOSÉ", "José"),
        ("street", "12B ST JOHN'S RD NW, 3RD FLOOR", "12B St John's Rd NW, 3rd Floor"),
        ("street", "RR 2 US HWY 1", "RR 2 US Hwy 1"),
        ("street", "5 MCKINLEY AVE", "5 McKinley Ave"),
        ("postal_code", "sw1a 1aa", "SW1A 1AA"),
        ("email", "Ann <Ann@Example.org>", "ann@example.org"),
        ("company", " IBM  Corp ", "IBM Corp"),
    ],
)
def test_tidy_forms(kind, text, tidy):
    assert tidied(Field("it", kind), pa.array([text]), pa.array(["valid"])).to_pylist() == [tidy]


@pytest.mark.parametrize(
    ("region", "tidy"),
    [("US", ["02118", "02118-1234", "021181234"]), ("AU", ["2118", "02118-1234", "21181234"])],
)
def test_a_tidy_postal_code_has_its_lost_zeros(region, tidy):
    spec = Field("it", "postal_code", region=region)
    codes = pa.array(["2118", "02118-1234", "21181234"])
    assert tidied(spec, codes, prepare_field(spec, codes)[value_column("it")]).to_pylist() == tidy


def test_keep_chooses_the_columns_and_their_order(spark, tmp_path):
    store = run(spark, tmp_path, "golden.keep=[match_key, phones, CITY, who]")
    assert store.table("golden_records").columns == ["match_key", "phones", "city", "who"]
    assert {row["column"] for row in dicts(store.table("lineage"))} == {"phones", "city", "who"}


def test_a_record_id_comes_with_its_source(spark, tmp_path):
    policy = policy_with("golden={keep: [id, who], columns: {id: {highest: id}}}")
    matching.run(policy, rows(spark, "id|who\n1|a\n5|b"), tmp_path)
    store = matching.open_store(tmp_path, spark)
    assert store.table("golden_records").columns == ["match_key", "id", "who"]
    matching.run(policy, {"web": rows(spark, "id|who\n2|a")}, tmp_path)
    found = {who: values(row, "source id") for who, row in golden_of(store).items()}
    assert found == {"a": ("web", "2"), "b": ("default", "5")}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("golden.keep=[name, ctiy]", 'no column "ctiy". Did you mean "city"'),
        ("golden.keep=[name, Name]", '"Name" is listed twice'),
        ("golden.groups.address.columns=[stret]", 'no column "stret"'),
        ("golden.groups.other={columns: [city]}", '"city" is in a group already'),
        ("golden.groups.address.pick=[newest]", "newest"),
        ("golden.columns.city={method: most_frequent}", '"city" comes with its group'),
        ("golden.columns.city={tidy: true}", "`tidy` needs a field"),
        ("golden.columns.name={judge_by: standard}", "`judge_by` does not apply"),
        ("fields.phone=phone", "Set `region`"),
    ],
)
def test_mistakes_are_refused(spark, tmp_path, change, message):
    with pytest.raises(matching.PolicyError, match=message):
        run(spark, tmp_path, change)

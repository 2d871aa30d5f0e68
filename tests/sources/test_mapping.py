"""Sources with unlike columns, through runs, nights and views."""

import pytest

import matching
from matching.errors import MatchlakeError, PolicyError
from matching.policy.mapping import map_record, unmapped_columns
from matching.sources import intake
from matching.sources.inputs import read_inputs
from matching.sources.mapping import as_they_came, mapped
from tests.stores import frame_of, groups, keys_in, read

POLICY = """\
version: 1
sources:
  crm:
    id: contact_id
    updated_at: modified
    order: dmy
    deleted: gone
    columns:
      name: [first, last]
      phone: {from: "array(home, mobile)"}
  web:
    id: user id
    updated_at: created
    columns: {name: full_name, shop: name}
fields: {name: text, phone: text, email: text}
rules:
  contact:
    scoring: points
    compare: [{field: name, weight: 1}, {field: phone, weight: 1}, {field: email, weight: 1}]
    thresholds: [{at: 2, action: merge}]
passes:
  name: {window: [name]}
  phone: {window: [phone]}
golden: {pick: [latest]}
"""
CRM = ["contact_id", "first", "last", "home", "mobile", "email", "modified"]
WEB = ["user id", "full_name", "name", "phone", "email", "created"]
CONTACTS = [
    ["c1", "Ann ", "Lee", "111", "222", None, "02/03/2024"],
    ["c2", " ", "Roy", None, "", "roy@x.org", "01/01/2020"],
    ["c3", "Cy", "Fox", "333", None, "cy@x.org", "01/01/2020"],
]
USERS = [
    ["w1", "ANN LEE", "north", "222", "ann@x.org", "2024-02-10"],
    ["w2", "Roy", "south", None, "roy@x.org", "2021-01-01"],
    ["w3", "Fox Cy", "south", "333", None, "2021-01-01"],
]


def policy(*overrides):
    return matching.parse_policy(POLICY, "policy.yaml", overrides=overrides)


def inputs(spark):
    return {"crm": frame_of(spark, CONTACTS, CRM), "web": frame_of(spark, USERS, WEB)}


def mapped_rows(spark, given, *overrides):
    chosen = policy(*overrides)
    frame = mapped(chosen, intake.combine(chosen, read_inputs(spark, given)))
    return {row["record_id"]: row.asDict() for row in frame.collect()}


@pytest.mark.long
def test_a_store_follows_the_mapping_through_its_nights(spark, tmp_path):
    assert not matching.run(policy(), inputs(spark), tmp_path, spark=spark).warnings
    store = matching.open_store(tmp_path, spark)
    assert groups(keys_in(tmp_path)) == "c1 w1 | c2 w2 | c3 | w3"
    golden = {row["name"]: row for row in read(tmp_path, "golden_records")}
    # The 2nd of March is later than the 10th of February.
    assert golden["Ann Lee"] | {"match_key": None} == {
        "match_key": None,
        "record_id": "c1",
        "name": "Ann Lee",
        "phone": ["111", "222"],
        "updated_at": "02/03/2024",
        "shop": None,
        "email": None,
        "source": "crm",
    }
    passed = store.table("pass_through").collect()
    assert [[row[name] for name in CRM] for row in passed[:3]] == CONTACTS
    assert [[row[name] for name in WEB] for row in passed[3:]] == USERS
    assert store.explain("c1", "w1").fields[0].left.given == "Ann Lee"
    assert not matching.run(None, inputs(spark), tmp_path, spark=spark).published
    batch = {"web": frame_of(spark, [["w9", "Cy Fox", "333"]], ["user id", "full_name", "phone"])}
    assert {row["record_id"] for row in store.match(batch).collect()} == {"c3", "w9"}

    turned = policy(
        "sources.crm.columns.name=[last, first]",
        "rules.contact.compare.2={field: email, levels: {exact: 3}, term_frequency: 0.1}",
    )
    matching.run(turned, None, tmp_path, spark=spark)
    assert groups(keys_in(tmp_path)) == "c1 | c2 w2 | c3 w3 | w1"

    deletions = {"crm": frame_of(spark, [["c2", "yes"]], ["contact_id", "gone"])}
    news = {"web": frame_of(spark, [["w4", "Lee Ann", None, "111", None, None]], WEB)}
    matching.run(None, deletions | news, tmp_path, spark=spark, changes=True)
    assert groups(keys_in(tmp_path)) == "c1 w4 | c3 w3 | w1 | w2"

    renamed = {"web": news["web"].withColumnRenamed("full_name", "fullname")}
    with pytest.raises(PolicyError, match=r'yaml:14: source "web": there is no column "full_name"'):
        matching.run(None, renamed, tmp_path, spark=spark, changes=True)
    following = ["sources.web.columns.name=fullname"]
    with pytest.raises(PolicyError, match='"name" would become blank in all 3 stored records'):
        matching.run(None, renamed, tmp_path, spark=spark, changes=True, overrides=following)


def test_one_record_is_mapped_as_a_frame_is(engine):
    overrides = ["sources.crm.columns.label={join: [last, first, home], separator: ', '}"]
    found, settings = mapped_rows(engine, inputs(engine), *overrides), policy(*overrides).settings
    assert found["c1"]["label"] == "Lee, Ann, 111"
    assert (found["c2"]["name"], found["c2"]["phone"]) == ("Roy", None)
    for source, names, rows in (("crm", CRM, CONTACTS), ("web", WEB, USERS)):
        for row in rows:
            alone = map_record(settings, source, dict(zip(names, row, strict=True)))
            if source == "web" and alone["phone"]:  # In a frame, a column has one type.
                alone["phone"] = [alone["phone"]]
            for name in ("name", "phone", "shop", "label", "email", "updated_at"):
                assert alone.get(name) == found[row[0]][name]


def test_only_a_near_miss_is_an_oversight_in_a_listed_source():
    settings, wanted = policy("sources.web.columns={nmae: full_name}").settings, ["name", "born"]
    assert unmapped_columns(settings, "crm", CRM, wanted) == []
    assert unmapped_columns(settings, "web", ["full_name"], wanted) == ["name"]
    assert unmapped_columns(settings, "other", ["name"], wanted) == ["born"]


def test_sql_needs_an_engine_for_one_record():
    settings = policy("sources.web.columns.name={from: upper(full_name)}").settings
    with pytest.raises(MatchlakeError, match='makes "name" by SQL'):
        map_record(settings, "web", {"full_name": "Ann"})


def test_a_renamed_column_is_not_taken_for_the_common_one_of_its_name(spark):
    found = mapped_rows(spark, inputs(spark), "sources.web.columns={shop: name}")
    assert (found["w1"]["name"], found["w1"]["shop"]) == (None, "north")


def test_a_joined_column_stays_where_a_field_reads_it(spark):
    assert "last" not in mapped_rows(spark, inputs(spark))["c1"]
    assert mapped_rows(spark, inputs(spark), "fields.last=surname")["c1"]["last"] == "Lee"


def test_a_column_of_a_source_that_has_not_come_yet_is_blank(spark):
    found = mapped_rows(spark, {"web": inputs(spark)["web"]}, "fields.born=date")
    assert (found["w1"]["name"], found["w1"]["born"]) == ("ANN LEE", None)
    with pytest.raises(PolicyError, match='no column "born"'):
        matching.check(policy("fields.born=date"), inputs(spark), spark=spark)


def test_one_table_may_hold_several_mapped_sources(spark):
    both = [frame.selectExpr("*", f"'{name}' AS system") for name, frame in inputs(spark).items()]
    table = both[0].unionByName(both[1], allowMissingColumns=True)
    found = mapped_rows(spark, table, "record.source=system")
    assert (found["c3"]["name"], found["w3"]["name"]) == ("Cy Fox", "Fox Cy")


def test_rows_keep_their_types_and_odd_names(spark):
    given = spark.sql(
        "SELECT 7 AS `user id`, 1.5D AS full_name, 'x' AS name, date'2024-01-02' created"
    )
    chosen = policy("sources.web.columns.loud={from: upper(name)}")
    frame = mapped(chosen, intake.combine(chosen, read_inputs(spark, {"web": given})))
    assert frame.select("record_id", "name", "loud").first() == ("7", "1.5", "X")
    assert as_they_came(frame).select(*given.columns).collect() == given.collect()


@pytest.mark.parametrize(
    ("source", "overrides", "message"),
    [
        ("crn", [], 'source "crn", which `sources` does not list.*Did you mean "crm"'),
        ("crn", ["record.id=contact_id", "fields.email={column: name}"], "no column that a field"),
        ("crm", ["sources.crm.id=contact"], 'no column "contact". Did you mean "contact_id"'),
        ("crm", ["sources.crm.updated_at=modifed"], 'no column "modifed".*"modified"'),
        ("crm", ["sources.crm.columns.name={from: upper(frist)}"], 'the SQL "upper.frist." fails'),
    ],
)
def test_an_input_that_does_not_fit_its_mapping_is_refused(spark, source, overrides, message):
    with pytest.raises(PolicyError, match=message):
        mapped_rows(spark, {source: frame_of(spark, CONTACTS, CRM)}, *overrides)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[first, last]", "[]", ':9: source "crm": "name" takes one column, a list'),
        ("[first, last]", "{join: [a], from: b}", ':9: source "crm": "name" takes one column'),
        ("[first, last]", "{join: [a], separator: x}", ":9: .*`separator` is for two or more"),
        ("[first, last]", "{form: a}", ':9: .*unknown key "form". Did you mean "from"'),
        ("shop: name", "Name: name", ':14: source "web": "Name" is mapped twice'),
        ("shop: name", "record_id: name", ":14: .*Set the source's `id`"),
        ("shop: name", "updated_at: name", ":14: .*made by the source's `updated_at`"),
        ("shop: name", "_ml_x: name", ":14: .*Matchlake's own"),
        ("order: dmy", "order: ymd", ':6: source "crm": `order` must be'),
        ("    deleted:", "    delete:", ':7: source "crm": unknown key "delete"'),
    ],
)
def test_a_mistake_is_told_with_its_line(old, new, message):
    with pytest.raises(PolicyError, match=message) as refusal:
        matching.parse_policy(POLICY.replace(old, new))
    assert "\n" not in str(refusal.value)

"""The groups of golden columns that `init` proposes."""

import pandas as pd
import pytest

import matching
from matching.demo.customers import generate_customers
from matching.learning.golden_groups import propose_groups
from tests.stores import read
from tests.trials import points_rule, policy_of, table_of


@pytest.mark.parametrize(
    ("columns", "groups"),
    [
        (
            "First:given_name MI Last:surname Address1:street Address2 City State ZIP5 ZIP4",
            {"address": "Address1 Address2 City State ZIP5 ZIP4", "name": "First MI Last"},
        ),
        (
            "bill_street:street bill_city ShipStreet:street ShipZip email_address:email unit_price",
            {"address_bill": "bill_street bill_city", "address_ship": "ShipStreet ShipZip"},
        ),
        (
            "home_address:street ip_address city birth_city birth_country:country last_seen:date",
            {"address_home": "home_address city"},
        ),
        (
            "street1:street city1 street2:street city2",
            {"address_1": "street1 city1", "address_2": "street2 city2"},
        ),
        (
            "Vorname:given_name Nachname:surname Straße:street Hausnr PLZ:postal_code Ort",
            {"address": "Straße Hausnr PLZ Ort", "name": "Vorname Nachname"},
        ),
        (
            "a:given_name b:surname c:street d:postal_code rep:full_name spouse_first spouse_last",
            {"address": "c d", "name": "a b", "name_spouse": "spouse_first spouse_last"},
        ),
        (
            "street:street city lat:decimal lng:decimal floor_area:decimal",
            {"address": "street city lat lng"},
        ),
        ("title Latitude:decimal Longitude:decimal", {"address": "Latitude Longitude"}),
        ("name:name address:address title state_of_order", {}),
    ],
)
def test_columns_are_grouped_by_their_headers_and_kinds(columns, groups):
    kinds = {name: kind or None for name, _, kind in (c.partition(":") for c in columns.split())}
    found = propose_groups(kinds, is_dated=True)
    assert {name: " ".join(group["columns"]) for name, group in found.items()} == groups


@pytest.mark.long
def test_every_golden_address_of_three_systems_is_one_records(spark, shared, tmp_path):
    ids = {"crm": "contact_id", "web": "user_id", "billing": "ACCT_NO"}
    inputs = {name: shared / "data" / "three_systems" / f"{name}.csv" for name in ids}
    policy = matching.init(inputs, id=ids)
    matching.run(policy, inputs, tmp_path)
    golden, records = (pd.DataFrame(read(tmp_path, name)) for name in ("golden_records", "records"))
    words = "address|street|city|state|postal|zip|country|ctry"
    address = list(golden.columns[golden.columns.str.contains(words, case=False)])
    assert address
    assert len(golden) < len(records) * 0.6
    known = set(records[["_ml_match_key", *address]].itertuples(index=False, name=None))
    assert set(golden[["match_key", *address]].itertuples(index=False, name=None)) <= known


def test_a_golden_name_is_no_initial_where_the_cluster_has_the_name(spark, tmp_path):
    groups = propose_groups({"First Name": "given_name", "last": "surname"}, is_dated=False)
    rule = points_rule({"field": "last", "weight": 1})
    fields = {"first": {"type": "given_name", "column": "First Name"}, "last": "surname"}
    policy = policy_of(fields, {"rule": rule}, golden={"groups": groups})
    records = table_of(**{"First Name": ["C.", "C.", "Cy", None], "last": ["Lee"] * 4})
    matching.run(policy, records.to_pandas(), tmp_path, spark=spark)
    assert [row["First Name"] for row in read(tmp_path, "golden_records")] == ["Cy"]


def test_golden_dates_of_mixed_forms_get_one_form(spark, tmp_path):
    people = generate_customers(400)[["record_id", "first_name", "last_name", "dob", "email"]]
    births = pd.to_datetime(people.dob, format="%Y-%m-%d", errors="coerce")
    iso, american = births.dt.strftime("%Y-%m-%d"), births.dt.strftime("%m/%d/%Y")
    assert "tidy" not in matching.init(people.assign(dob=american), id="record_id").text
    mixed = people.assign(dob=iso.where(people.index % 2 == 0, american))
    matching.run(matching.init(mixed, id="record_id"), mixed, tmp_path, spark=spark)
    golden = {row["dob"] for row in read(tmp_path, "golden_records")} - {None}
    assert len(golden) > 100 and golden <= set(iso)

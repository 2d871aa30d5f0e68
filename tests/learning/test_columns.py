"""What `init` takes each column to mean, and which columns it joins."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import matching
from matching.columns import value_column
from matching.demo.customers import generate_customers
from matching.learning.columns import survey_columns
from matching.learning.model import Hints, fit_model
from matching.learning.readings import read_columns
from matching.learning.sample import Sample
from matching.pipeline.in_memory import prepare_records
from tests.trials import points_rule, policy_of

PEOPLE = generate_customers(400).replace("", None)
ROWS = np.arange(len(PEOPLE))
NUMBERS = pd.Series(ROWS * 7919 + 123_456_000).astype(str)
VALUES = {
    **{name: PEOPLE[name] for name in PEOPLE},
    "whole": PEOPLE.first_name + " " + PEOPLE.last_name,
    "firm": PEOPLE.last_name + " " + PEOPLE.city + " Ltd",
    "few_firms": pd.Series(ROWS % 12).map("Works {} Ltd".format),
    "number": NUMBERS,
    "sparse": NUMBERS.where(ROWS % 100 == 0),
    "vat": "DE" + NUMBERS,
    "iban": "DE02 1203 0000 0" + NUMBERS,
    "quoted": "'+1 617" + NUMBERS.str[2:],
    "dotted": "617.555." + NUMBERS.str[5:],
    "small": pd.Series(ROWS % 70 + 18).astype(str),
    "year": pd.Series(ROWS % 70 + 1930).astype(str),
    "sex": pd.Series(["M", "F"] * 200),
    "country": pd.Series(["US", "Germany"] * 200),
}


def table_of(layout):
    """Each header, the values under it, and their meaning."""
    columns = [one.strip().split(":") for one in layout.split(",")]
    table = pd.DataFrame({header: VALUES[values] for header, values, _ in columns})
    return table.astype(object), {header: meaning or None for header, _, meaning in columns}


@pytest.mark.parametrize(
    "layout",
    [
        "a:first_name:given_name, b:last_name:surname, c:dob:birth_date, d:street:street, "
        "e:quoted:phone, f:email:email, g:sex:gender, h:country:country, i:iban:account",
        "Vorname:first_name:given_name, Name:last_name:surname, Geburtsjahr:year:birth_year, "
        "Geburtsort:city:, PLZ:zip:postal_code, HausNr:small:house_number, Ort:city:city",
        "nom:last_name:surname, prénom:first_name:given_name, âge:small:age, tél:dotted:phone",
        "Patient Name:whole:name, Mother's Name:whole:, employer:firm:, Fax:dotted:, "
        "PassportNo:sparse:personal_id, passport_country:country:, death_date:dob:",
        "name:whole:name, company:few_firms:, last_order_city_type:city:, order_no:number:",
        "model_name:city:, itemname:city:, business_name:firm:company",
        "NAME1:firm:company, STCEG:number:tax_id, x:vat:tax_id, contact_name:whole:, "
        "contact_email:email:, founded:dob:",
    ],
)
def test_meanings(layout):
    table, meanings = table_of(layout)
    assert {one.name: one.meaning for one in survey_columns(table, {}).own_columns} == meanings


def test_a_sparse_id_outlasts_the_limit_on_columns_and_only_a_header_or_the_user_names():
    table, _ = table_of("first:first_name:, last:last_name:, day:dob:, ssn:sparse:, code:number:")
    table = pd.concat([*(NUMBERS.rename(f"filler{n}") for n in range(25)), table], axis=1)
    found = {one.name: one for one in survey_columns(table, {"code": "personal_id"}).columns}
    assert [(found[name].meaning, found[name].named) for name in ("day", "ssn", "code")] == [
        ("birth_date", False),
        ("personal_id", True),
        ("personal_id", True),
    ]


def test_a_patient_number_that_never_repeats_is_only_a_key():
    table, _ = table_of("first:first_name:, last:last_name:, mrn:number:, passport:vat:")
    survey, _ = fit_model(Sample.of(table, pd.Series(ROWS).map("a\x01{}".format)), Hints())
    assert set(survey.left_out) == {"mrn"}


def mixed_table():
    """Three kinds of record, each with its name and its address in other columns."""
    kind = ROWS % 3
    table = pd.DataFrame(
        {
            "first": PEOPLE.first_name.where(kind == 0),
            "last": PEOPLE.last_name.where(kind == 0),
            "full name": VALUES["whole"].where(kind == 1, ""),
            "org": (PEOPLE.last_name + " Glass").where(kind == 2),
            "address": (PEOPLE.street + ", " + PEOPLE.city + ", " + PEOPLE.zip).where(kind == 0),
            "street": PEOPLE.street.where(kind > 0),
            "city": PEOPLE.city.where(kind > 0),
            "home": VALUES["dotted"],
            "mobile": ("415" + NUMBERS.str[2:]).where(kind == 0),
        }
    )
    table.loc[0, ["first", "last"]] = "Ann", None
    table.loc[1:2, ["full name", "org"]] = ["Bo Lee", None], [None, "Keel Glass"]
    return table.astype(object).where(table.notna(), None)


def joined_readings(table):
    sample = Sample.of(table, pd.Series(ROWS).map("a\x01{}".format))
    return {one.spec.name: one for one in read_columns(survey_columns(table, {}).columns, sample)}


def test_alternative_columns_become_one_field():
    readings = joined_readings(mixed_table())
    assert list(readings) == ["name", "address", "phone"]
    parts = [
        readings["name"].values[value_column("name", part)][:3].to_pylist()
        for part in ("given", "family", "organisation")
    ]
    assert parts == [["ann", "bo", None], [None, "lee", "keel glass"], [None, None, "keel glass"]]
    assert readings["address"].filled("street") > 0.8 * len(ROWS)
    assert readings["phone"].values[value_column("phone")][0].as_py().count("\x1f") == 1


def test_a_year_a_month_and_a_day_of_birth_become_a_date():
    table = pd.DataFrame(
        {"birth_year": ROWS % 70 + 1930, "dob_mm": ROWS % 12 + 1, "dob_dd": ROWS % 28 + 1}
    )
    reading = joined_readings(table.astype(str).astype(object))["birth_date"]
    assert (
        reading.spec.past and reading.values[value_column("birth_date")][1].as_py() == "1931-02-02"
    )


def test_trials_runs_and_lookups_join_alike(spark, tmp_path):
    table = mixed_table()
    readings = joined_readings(table)
    fields = {name: {"type": name, "from": one.column.expression} for name, one in readings.items()}
    rule = points_rule(*({"field": name, "weight": 1} for name in fields), at=3)
    policy = policy_of(fields, {"rule": rule}, {"phone": {"window": ["phone"]}})
    # As pandas reads a column of numbers with gaps.
    records = table.assign(id=ROWS.astype(str), mobile=table.mobile.astype(float))[:30]
    _, prepared = prepare_records(policy, pa.Table.from_pandas(records))
    for name, one in readings.items():
        assert prepared[value_column(name)].combine_chunks() == one.values[value_column(name)][:30]
    matching.run(policy, records, tmp_path / "store", spark=spark)
    lookup = matching.open_lookup(tmp_path / "store")
    answers = [lookup.find(record) for record in table[:3].to_dict("records")]
    assert [answer.verdict for answer in answers] == ["match"] * 3


def test_births_saved_as_day_numbers_are_refused_and_not_taken_for_identifiers():
    table = pd.DataFrame({"DOB": pd.Series(ROWS * 37 + 15_000).astype(str)}, dtype=object)
    with pytest.raises(matching.MatchlakeError, match=r'"DOB" look like .* serial numbers'):
        survey_columns(table, {})
    survey_columns(table, {"DOB": "identifier"})

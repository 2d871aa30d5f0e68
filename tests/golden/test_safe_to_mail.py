"""Refusals survive, totals add up, and what is no evidence is no golden value."""

import csv
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest

import matching
from matching.errors import MatchlakeError
from matching.learning.golden_rules import propose_rules
from tests.golden.masters import dicts, golden_of, policy_with, rows, values
from tests.stores import frame_of, read

CASES = list(csv.DictReader((Path(__file__).parent / "restrictions.csv").open(encoding="utf-8")))
AGES = ("newest", "older", "oldest")


def store_of(spark, place, frame, *overrides):
    matching.run(policy_with("record={id: id}", *overrides), frame, place)
    return matching.open_store(place, spark)


def test_a_column_without_a_rule_gets_its_most_restrictive_value(spark, tmp_path):
    records = [[str(n), "a", *(case[age] or None for case in CASES)] for n, age in enumerate(AGES)]
    frame = frame_of(spark, records, ["id", "who", *(case["header"] for case in CASES)])
    store = store_of(spark, tmp_path, frame)
    golden = golden_of(store)["a"]
    assert {case["header"]: golden[case["header"]] or "" for case in CASES} == {
        case["header"]: case["golden"] for case in CASES
    }
    origins = {
        row["column"]: values(row, "rule record_id") for row in dicts(store.table("lineage"))
    }
    assert (origins["SPERR"], origins["VIP"]) == (("most_restrictive", "1"), ("pick", "0"))


def test_a_long_note_restricts_by_its_first_words(spark, tmp_path):
    story = "café " * 500
    notes = {"a": ["ring back", f"Décédé, {story}"], "b": ["ring back", f"{story} deceased"]}
    records = [[f"{who}{n}", who, note] for who in notes for n, note in enumerate(notes[who])]
    golden = golden_of(store_of(spark, tmp_path, frame_of(spark, records, ["id", "who", "memo"])))
    assert [golden[who]["memo"] for who in notes] == [notes["a"][1], "ring back"]


def test_a_policy_can_say_otherwise_or_name_its_own_values(spark, tmp_path):
    (tmp_path / "it.yaml").write_text("consents: consenso")
    frame = spark.createDataFrame(
        [
            ("1", "a", "no", "A", "no", "1", "yes", False),
            ("2", "a", "yes", "C", "Y", "0", "no", True),
        ],
        "id string, who string, opt_out string, grade string, k9 string, consent string, "
        "consenso string, deceased boolean",
    )
    store = store_of(
        spark,
        tmp_path / "store",
        frame,
        f"locales=['{tmp_path / 'it.yaml'}']",
        "fields.consent=identifier",
        "golden={default: most, strategies: {most: {method: most_frequent}}, columns: {"
        "opt_out: {method: first}, grade: {restrictive: [c, a]}, k9: {restrictive: [true]}}}",
    )
    found = values(golden_of(store)["a"], "opt_out grade k9 consent consenso deceased")
    assert found == ("no", "C", "Y", "0", "no", True)


def test_what_matching_takes_for_blank_reaches_no_golden_record(spark, tmp_path):
    frame = rows(
        spark,
        """
        id | who | mail           | name    | town | phones                | first
        0  | a   | till@shop.test | Unknown | Ely  | 000-000-0000;555 0101 | 0000-00-00
        2  | a   | ann@mail.test  | Ann Lee | Rye  |                       | 2020-01-02
        3  | b   | till@shop.test | n/a     | Ely  | 000-000-0000          |
        """,
    ).selectExpr("*", "array(mail, 'bo@mail.test') AS mails")
    ignoring = "{type: email, ignore: [till@shop.test]}"
    store = store_of(
        spark,
        tmp_path,
        frame,
        f"fields={{who: identifier, id: identifier, mail: {{ignore: [till@shop.test]}}, "
        f"mails: {ignoring}, name: full_name, phones: {{type: phone, split: ;}}}}",
        "golden={groups: {label: {columns: [name, town]}}, columns: {first: {lowest: first}}}",
    )
    golden, names = golden_of(store), "id mail name town phones mails first"
    assert values(golden["a"], names) == (
        *("0", None, None, "Ely", "555 0101", ["bo@mail.test"], "2020-01-02"),
    )
    assert values(golden["b"], names) == ("3", None, None, "Ely", None, ["bo@mail.test"], None)


def test_a_cell_of_several_addresses_loses_the_one_that_many_names_share(spark, tmp_path):
    frame = rows(
        spark,
        """
        id | who | last   | mail
        1  | a   | Lee    | till@shop.test
        2  | b   | Okafor | till@shop.test, bo@mail.test
        3  | c   | Smith  | till@shop.test
        4  | c   | Smith  | see notes
        5  | c   | Smith  | cy@mail.test / cy@work.test
        """,
    )
    store = store_of(
        spark,
        tmp_path,
        frame,
        "fields={who: identifier, last: surname, mail: {type: email, max_names: 2}}",
        "golden={default: gaps, strategies: {gaps: {method: first_non_empty}}}",
    )
    mails = {who: row["mail"] for who, row in golden_of(store).items()}
    assert mails == {"a": None, "b": "bo@mail.test", "c": "cy@mail.test / cy@work.test"}


def test_nor_does_what_a_field_that_joins_columns_takes_for_blank(spark, tmp_path):
    frame = rows(
        spark,
        """
        id | who | first | last | whole   | firm | home         | mobile
        1  | a   | Walk  | In   | Walk In | Acme | 617-555-0100 | 617-555-0142
        2  | a   | Ann   | Null |         |      | 617-555-0177 |
        3  | b   | Walk  | In   | Walk In |      | 617-555-0100 |
        """,
    )
    store = store_of(
        spark,
        tmp_path,
        frame,
        "fields.name={type: name, from: \"coalesce(concat(last, ', ', first), whole, firm)\"}",
        "fields.phone={type: phone, from: \"concat_ws('; ', home, mobile)\", ignore: [6175550100]}",
        "golden={default: gaps, strategies: {gaps: {method: first_non_empty}}}",
    )
    golden, names = golden_of(store), "first last whole firm home mobile"
    assert values(golden["a"], names) == (
        "Ann",
        "Null",
        None,
        "Acme",
        "617-555-0177",
        "617-555-0142",
    )
    assert set(values(golden["b"], names)) == {None}


def test_an_override_lifts_only_the_refusals_that_the_steward_saw(spark, tmp_path):
    header = "id | who | opt_in | status"
    store = store_of(spark, tmp_path, rows(spark, f"{header}\n1 | a | no |\n2 | b | yes |"))
    store.override("1", {"opt_in": "yes", "status": "active"})
    store.override("2", {"opt_in": "Y", "status": "deceased"})
    night = rows(spark, f"{header}\n1 | a | no | unsubscribed\n2 | b | no | unsubscribed")
    golden = golden_of(store_of(spark, tmp_path, night))
    found = [values(golden[who], "opt_in status") for who in "ab"]
    assert found == [("yes", "unsubscribed"), ("no", "deceased")]


def test_a_sum_stops_at_a_value_that_its_field_cannot_read(spark, tmp_path):
    frame = rows(spark, "id | who | paid\n1 | a | 10\n2 | a | 12 EUR")
    field, adding = "fields.paid=decimal", "golden.columns.paid={method: add}"
    with pytest.raises(MatchlakeError, match="only numbers can be added"):
        store_of(spark, tmp_path, frame, field, adding)
    store_of(spark, tmp_path, frame, field)
    with pytest.raises(MatchlakeError, match="only numbers can be added"):
        store_of(spark, tmp_path, frame, field, adding)


ADD, DATES = {"method": "add"}, "2020-01-31|2021-05-06"


@pytest.mark.parametrize(
    ("header", "texts", "rule"),
    [
        ("Total Spent", "$1,200.50|n/a|3", ADD),
        ("order_count", "1|2", ADD),
        ("Gesamtumsatz", "1,50|2", ADD),
        ("Aantal bestellingen", "1|2", ADD),
        ("nb_commandes", "1|2", ADD),
        ("Gasto acumulado", "1|2", ADD),
        ("Revenue", "100|200", None),
        ("annual_spend", "1|2", ADD),
        ("AnnualRevenue", "1|2", None),
        ("avg_spend", "1|2", None),
        ("Employee Count", "1|2", None),
        ("Order Number", "1|2", None),
        ("Sales", "north|south", None),
        ("Customer Since", DATES, {"lowest": "`Customer Since`"}),
        ("Letzter Kauf", "31.01.2020|05.06.2021", {"highest": "`Letzter Kauf`"}),
        ("Last Name", "Lee|May", None),
        ("Mailing", "Y|N", {"restrictive": ["no"]}),
        ("Opted out", "", {"restrictive": ["yes"]}),
        ("c7", "subscribed|unsubscribed|deceased", {"restrictive": ["deceased", "unsubscribed"]}),
        ("No Tel", "0102030405|0607080910", None),
    ],
)
def test_the_rule_that_init_proposes(header, texts, rule):
    table = pd.DataFrame({header: texts.split("|")})
    assert propose_rules(table, evidence={"Revenue", "Total Spent"}).get(header) == rule


def test_what_belongs_to_a_last_date_comes_with_it():
    table = pd.DataFrame({"last_gift_date": DATES.split("|"), "last_gift_amount": ["5", "9"]})
    assert propose_rules(table, ())["last_gift_amount"] == {"highest": "`last_gift_date`"}


@pytest.mark.long
def test_a_retailer_loses_no_refusal_and_no_spending(spark, shared, tmp_path):
    ids = {"crm": "Id", "shop": "Customer ID", "news": "Subscriber", "donors": "Donor No"}
    inputs = {name: shared / "data" / "retailer" / f"{name}.csv" for name in ids}
    matching.run(matching.init(inputs, id=ids), inputs, tmp_path)
    golden, records = (pd.DataFrame(read(tmp_path, name)) for name in ("golden_records", "records"))
    golden = golden.set_index("match_key")
    refusals = {"HasOptedOutOfEmail": "true", "Accepts Email Marketing": "no"}
    refusals |= {"Status": "unsubscribed", "Do Not Contact": "Y", "Deceased": "Y"}
    for name, refusal in refusals.items():
        keys = records["_ml_match_key"][records[name] == refusal]
        assert set(golden[name][keys]) == {refusal}
    spent = [sum(map(Decimal, table["Total Spent"].dropna())) for table in (golden, records)]
    assert spent[0] == spent[1]
    assert not golden["email"].str.fullmatch(r"store\d@retail.example").any()
    assert not golden["name"].isin(["Test Test", "asdf asdf", "Walk In", "Guest Customer"]).any()

"""What real exports hold, under policies that ask for nothing special."""

import pyarrow as pa
import pytest

from matching.columns import VALUE_SEPARATOR, value_column
from matching.fields.spec import Field
from matching.fields.standardizers import FIELD_TYPES
from matching.fields.values import prepare_field
from matching.pipeline.in_memory import prepare_records, try_policy
from tests.trials import points_rule, policy_of, score_of, table_of


def _rows(text):
    return [[cell.strip() for cell in line.split(" > ")] for line in text.strip().splitlines()]


# A type or one of its parts, what is written, and the standard values; "-" is a blank.
VALUES = _rows("""
    email > 'Ann@example.org > ann@example.org
    email > ann+shop@example.org > ann@example.org
    email > ann@xn--bcher-kva.example > ann@bucher.example
    email > ann@xn--!.example > ann@xn--!.example
    email > bo@example.org; ann@example.org > ann@example.org | bo@example.org
    email > Ann <ann@example.org>, "Bo" <o'bo@example.org> > ann@example.org | o'bo@example.org
    email > ann@example.org / none@none.com > ann@example.org
    email > n/a; n/a > -
    email > test@shop.example > -
    phone > '+1 617 555 0142 > 6175550142
    phone > 617-555-0142 x12; 617-555-0143 > 6175550142 | 6175550143
    phone > Home: (617) 555-0142 Cell: (617) 555-0143 > 6175550142 | 6175550143
    phone > 030/1234567 / 0171/7654321 > 01717654321 | 0301234567
    phone > 6175550142 6175550143 > 6175550142 | 6175550143
    phone > 0049 (0)1234/5678901 > 4912345678901
    phone > +1 617 555 0142, ext. 1234 > 6175550142
    date > '1980-03-04 > 1980-03-04
    decimal > '12.50 > 12.5
    postal_code > ="02134" > 02134
    street > '12 Elm Road > 12 elm rd
    surname > 'n/a > -
    tax_id > DE 626 258 993 > 626258993
    tax_id > USt-IdNr.: DE626258993 > 626258993
    tax_id > ATU 1234 5678 > 12345678
    tax_id > CHE-123.456.789 MWST > 123456789
    tax_id > ES-B1234567J > b1234567j
    tax_id > SC123456 > sc123456
    tax_id > DE999999999 > -
    tax_id.country > EL 123456789 > gr
    tax_id.country > 12-3456789 > -
    account > IBAN: GB33 BUKB 2020 1555 5555 55 > bukb20201555555555
    surname > Miller (née Smith) > miller | smith
    surname > Müller geb. von Stein > muller | von stein
    surname > MOREL, NÉE PETIT > morel | petit
    surname > Miller (geb. 1.2.1980) > miller
    name > Ann B Miller [born Smith] > ann b miller | ann b smith
    name.family > Miller (nee Smith), Ann > miller | smith
    name > Max Born Keel > max born keel
    name.given > , Ann Marie > ann
    name.family > , Ann > -
    name.family > Olmedo Ruiz, > olmedo ruiz
    name.organisation > Penry Roofing, Inc. > penry roofing
    name.organisation > Hugh Penry > -
    surname.generation > Larson Filho > jr
    surname.generation > Larson Neto > iii
    name.family > Pedro Neto > neto
    name > Unknown Male > -
    name > USER, DELETED > -
    name > Walk-in Customer > -
    name > Mr Test Test2 > -
    name > Deleted User 1234 > -
    name > Store 12 > store 12
    name > Na Man > na man
    name > Client de passage > -
    name > Gelöschter Benutzer > -
    name > Reyes, Baby Girl A > -
    name > Babyboy 1 Lane > -
    name > J Male > j male
    name > Anna Test > anna test
    name > Baby Thomas > baby thomas
    name > Newborn Care Ltd > newborn care ltd
    company > One Time Vendor > -
    given_name.generation > Baby Girl A > f a
    given_name.generation > Babyboy 2 > m 2
    given_name.generation > Unknown Male > -
    surname > Male > male
""")


@pytest.mark.parametrize("copies", [1, 20], ids=["alone", "in a batch"])
def test_standard_values(copies):
    def read(reference, written):
        kind, _, part = reference.partition(".")
        texts = pa.array([written, *(f"{written}{' ' * n}" for n in range(1, copies))])
        columns = prepare_field(Field("f", kind, FIELD_TYPES[kind].parts), texts)
        return (columns[value_column("f", part or None)][0].as_py() or "-").replace(
            VALUE_SEPARATOR, " | "
        )

    rows = [(kind, " > ".join(written), value) for kind, *written, value in VALUES]
    assert [(kind, written, read(kind, written)) for kind, written, _ in rows] == rows


def test_default_dates_are_blank_only_as_births():
    dates = pa.array(["1900-01-01", "01/01/1970", "30 Dec 1899", "1970-01-02"])
    born, other = (prepare_field(Field("f", "date", past=past), dates) for past in (True, False))
    assert born[value_column("f")].to_pylist() == [None, None, None, "1970-01-02"]
    assert not other[value_column("f")].null_count


def test_a_stock_name_in_two_columns_is_blank_in_both():
    stock = "Unknown|Male; Test|Test; Walk|In; Deleted|User; Babyboy 1|Lane; John|Doe"
    names = [one.split("|") for one in f"{stock}; Tom|Male; Ann|Test; |Male; Jane|Doe".split("; ")]
    fields = {"first": "given_name", "last": {"type": "surname", "ignore": ["John Doe"]}}
    policy = policy_of(fields, {"rule": points_rule({"field": "last", "weight": 1})})
    first, last = map(list, zip(*names, strict=True))
    _, prepared = prepare_records(policy, table_of(first=first, last=last))
    assert prepared[value_column("first")].to_pylist() == [None] * 6 + ["tom", "ann", None, "jane"]
    assert prepared[value_column("last")].to_pylist() == [None] * 6 + [
        "male",
        "test",
        "male",
        "doe",
    ]


@pytest.mark.parametrize(
    ("kind", "one", "other", "is_same"),
    [
        ("tax_id", "DE 626 258 993", "626258993", True),
        ("tax_id", "DE 626 258 993", "de626258993", True),
        ("tax_id", "DE 626 258 993", "PT626258993", False),
        ("account", "DE71 2993 8515 4697 1505 78", "299385154697150578", True),
        ("account", "AT61 1904 3002 3457 3201", "LT12 1904 3002 3457 3201", False),
        ("email", "al@example.org; bo@example.org", "bo@example.org", True),
        ("phone", "617 555 0142", "617-555-0143, 617-555-0142", True),
        ("surname", "Miller (née Smith)", "Miller", True),
    ],
)
def test_windows_comparisons_and_guards_agree(kind, one, other, is_same):
    rules = {"rule": points_rule({"field": "f", "weight": 1}, at=1)}
    by_field = policy_of({"f": kind}, rules, {"pass": {"window": ["f"]}})
    anyone = {"rule": points_rule({"field": "everyone", "weight": 1})}
    guarded = policy_of({"f": kind}, anyone, guards={"no_conflict": ["f"]})
    for policy in (by_field, guarded):
        assert (try_policy(policy, table_of(f=[one, other])).pivots.nunique() == 1) == is_same


@pytest.mark.parametrize(
    ("kind", "least", "most", "pairs"),
    [
        (
            "given_name",
            0.9,
            1,
            "Yousef|Yusuf; Tariq|Tarek; Mostafa|Mustafa; Kareem|Karim; Omar|Umar",
        ),
        ("given_name", 0.9, 0.95, "Maria Jose|Maria; Jean-Paul|Jean"),
        ("given_name", 0, 0.5, "Maria Jose|Maria Luisa; Jean-Paul|Jean-Marc; Omar|Amir"),
        ("given_name", 0, 0.8, "Lina|Lena; Mario|Maria; Hassan|Hussein; Jayden|Kayden"),
        ("surname", 1, 1, "Bell (née Green)|Green"),
        ("name", 1, 1, "Tara Bell (née Green)|Green, Tara"),
        ("name", 0, 0, "Rui Costa Filho|Rui Costa Neto"),
    ],
)
def test_whole_names(kind, least, most, pairs):
    rule = points_rule({"field": "f", "using": "whole_name", "weight": 1, "floor": 0})
    for pair in pairs.split("; "):
        assert least <= score_of({"f": kind}, rule, f=pair.split("|")) <= most, pair

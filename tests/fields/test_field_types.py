import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matching.columns import VALUE_SEPARATOR, state_column, value_column
from matching.errors import MatchlakeError
from matching.fields.spec import Field, State, Validity
from matching.fields.standardizers import FIELD_TYPES, ORDERING_TYPES
from matching.fields.values import MAX_VALUE_LENGTH, MAX_VALUES, bag_of_words, prepare_field
from matching.pipeline.in_memory import prepare_records
from tests.trials import points_rule, policy_of, table_of


def prepared(kind, texts, **options):
    """Values and states."""
    raw = texts if isinstance(texts, pa.Array) else pa.array(texts, pa.string())
    columns = prepare_field(Field("f", kind, **options), raw)
    states = [State(state & 3) for state in columns[state_column("f")].to_pylist()]
    return columns[value_column("f")].to_pylist(), states


STANDARD = {
    "text": {
        "new york": ["New York", "  NEW\tYORK\n", "New-York!", "Ｎｅｗ　Ｙｏｒｋ", "New\u00a0York"],
        "sao paulo": ["São Paulo", "Sa\u0303o Paulo", "SÃO PAULO"],
        "r and d": ["R&D", "R and D"],
        "strasse": ["Straße", "STRASSE"],
        "istanbul": ["İstanbul", "ıstanbul"],
        "αθηνα": ["Αθήνα", "ΑΘΗΝΑ"],
        "москва": ["МОСКВА"],
        "東京": ["東京", " 東京。"],
        "ガス": ["ｶﾞｽ", "カ\u3099ス"],
        "서울": ["서울", "\u1109\u1165\u110b\u116e\u11af"],
        "दिल्ली": ["दिल्ली"],
        "กรุงเทพ": ["กรุงเทพ"],
        "محمد": ["محمد", "مُحَمَّد", "محـــمد", "\u200fمحمد"],
        "שלום": ["שָׁלוֹם"],
        "a b": ["a\x1fb", "a\x01b", "a\x00b"],
    },
    "given_name": {
        "jose": ["José", "Mr. José", "PROF DR JOSE", "Jo\u00adse"],
        "mary jane": ["Mary-Jane", "Mrs Mary Jane"],
        "na": ["Na"],
        "drew": ["Drew"],
        "сергей": ["Сергей"],
        "петр": ["Пётр"],
    },
    "surname": {
        "obrien": ["O'Brien", "O’Brien", "O Brien", "OBRIEN", "O´Brien"],
        "mcdonald": ["McDonald", "Mc Donald"],
        "smith": ["Smith, PhD", "Smith M.D."],
        "smith jr": ["Smith Jr.", "Smith, Junior"],
        "nguyen": ["Nguyễn"],
        "lukasiewicz": ["Łukasiewicz"],
        "na": ["NA", "Na"],
        "null": ["Null", "NULL"],
        "none": ["None"],
        "nan": ["Nan"],
        "doctor": ["Doctor"],
        "senior": ["Senior"],
    },
    "full_name": {
        "john smith": ["Mr. John Smith", "Smith, John", "John Smith, Ph.D.", "Smith, Dr John, MD"],
        "j smith": ["Mr and Mrs J Smith", "Dr. & Mrs. J. Smith"],
        "john smith jr": ["John Smith, Jr.", "Smith, John, Jr.", "Smith Jr, John"],
        "ivan petrov": ["Petrov, Ivan"],
        "ann mcdonald": ["Ann Mc Donald", "McDonald, Ann"],
        "john null": ["John Null"],
        "山田 太郎": ["山田　太郎"],
    },
    "name": {
        "ann lee": ["Dr Ann Lee, FRCS", "LEE, ANN (retired)"],
        "ann lee & bo lee": ["Ann & Bo Lee", "LEE, ANN AND BO", "Mrs Ann Lee + Mr Bo Lee"],
        "lee and sons ltd": ["Lee & Sons Limited"],
    },
    "address": {
        "12 main st unit 4, boston, ma 02139": [
            *("12 Main St Apt 4, Boston, MA 02139", "#4 12 Main Street Boston MA 02139-4307"),
            "12 Main St, #4, Boston, Massachusetts, 2139, USA",
        ],
        "hauptstr 5, bad tolz, 83646": ["Hauptstraße 5, 83646 Bad Tölz"],
    },
    "country": {
        "de": ["DE", "deu", "276", "Germany", "Deutschland", "Allemagne", "Германия"],
        "gb": ["U.K.", "United Kingdom", "Scotland", "Royaume-Uni"],
        "na": ["NA", "Namibia"],
        "at": ["40", "040", "40.0", "Österreich"],
    },
    "company": {
        "acme inc": ["Acme, Inc.", "ACME INCORPORATED", "The Acme™ Inc"],
        "ibm corp": ["I.B.M. Corporation", "I B M Corp", "IBM Corp. (The)"],
        "smith and co": ["Smith & Company"],
        "philips nv": ["Philips N.V."],
        "ооо ромашка": ['ООО "Ромашка"'],
    },
    "street": {
        "5 n main st": ["5 North Main Street", "5 N. Main St."],
        "5 elm rd unit 4b": ["5 Elm Road, Apt. 4B", "5 Elm Rd #4b", "5 Elm Rd Apt # 4-B"],
        "po box 12": ["P.O. Box 12", "Post Office Box 12"],
        "hauptstr 5": ["Hauptstraße 5", "Hauptstr. 5"],
    },
    "postal_code": {"018760000": ["01876-0000", "01876–0000"], "sw1a1aa": ["SW1A 1aa"]},
    "phone": {
        "2125550147": ["(212) 555-0147", "+1 212.555.0147", "212-555-0147 ext. 9", "٢١٢٥٥٥٠١٤٧"],
        "442079460958": ["+44 (0)20 7946 0958", "0044 20 7946 0958", "442079460958.0"],
    },
    "email": {
        "ann.lee@example.org": [" Ann.Lee+a@Example.ORG ", "Ann <ann.lee+a@example.org>"],
        "иван@пример.рф": ["Иван@пример.рф"],
    },
    "tax_id": {"626258993": ["DE 626 258 993", "626-258-993"]},
    "account": {"abna0417164300": ["NL91 ABNA 0417 1643 00", "ABNA0417164300"]},
    "identifier": {"000578398": ["000-57-8398", "000 57 8398", "000578398.0"], "ab12": ["AB-12"]},
    "date": {
        "2012-04-16": [
            *("2012-04-16", "4/16/2012", "16.04.2012", "20120416", "16 Apr 2012", "16-APR-12"),
            *("April 16th, 2012", "2012-04-16T23:30:00-05:00", "2012年4月16日", "4/16/12 9:05 PM"),
        ],
        "1955-12-25": ["12/25/55"],
        "2000-02-29": ["2000-02-29"],
    },
    "coordinates": {
        "-33.500000,0.000000": ["-33.5,0", "(-33.5, -0.0)", "33,5°S; 0 E", "POINT (0 -33.5)"],
    },
    "integer": {"7": ["007", "+7", "7.0"], "0": ["0", "-0"], "1234567": ["1,234,567", "1 234 567"]},
    "decimal": {
        "1234.5": ["1,234.50", "$ 1234.5", "1.234,5 €", "1 234,5", "1'234.5", "1.2345e3"],
        "-12.5": ["(12.50)", "−12.5"],
        "12345678901234567890123456789012.1": ["12345678901234567890123456789012.10"],
    },
}  # fmt: skip


@pytest.mark.parametrize("kind", STANDARD)
def test_spellings_share_a_standard_value(kind):
    expected = {text: value for value, texts in STANDARD[kind].items() for text in texts}
    values, states = prepared(kind, list(expected))
    assert dict(zip(expected, values, strict=True)) == expected
    assert set(states) == {State.VALID}


@pytest.mark.parametrize(
    "texts", [["かき", "がき"], ["мой", "мои"], ["कमल", "कमाल"], ["กา", "ก่า"], ["王", "李"]]
)
@pytest.mark.parametrize("kind", ["text", "given_name", "surname", "company", "identifier"])
def test_marks_that_make_another_letter_are_kept(kind, texts):
    one, other = prepared(kind, texts)[0]
    assert one and other and one != other


PARTS = {
    "given_name": {"Dr. Hugh, Jr.": "name=hugh; generation=jr", "John V": "name=john v"},
    "surname": {"Penry 3rd": "name=penry; generation=iii", "Senior": "name=senior"},
    "full_name": {
        "John T Smith": "given=john; middle=t; family=smith",
        "Smith, John Paul George Jr.": "given=john; middle=paul george; family=smith; "
        "generation=jr",
        "Ludwig van der Berg": "given=ludwig; family=van der berg",
        "Van Morrison": "given=van; family=morrison",
        "Mrs Smith": "family=smith; gender=f",
        "Иван Петрович Сидоров": "given=иван; middle=петрович; family=сидоров",
        "Olmedo Ruiz, Nuria": "given=nuria; family=olmedo ruiz",
        "Anne Smith-Jones": "given=anne; family=smith jones",
        "J.D. Penry, J.D.": "given=j; middle=d; family=penry",
        "Smith, John V": "given=john; middle=v; family=smith",
    },
    "name": {
        "Chidi Mba": "given=chidi; family=mba; kind=person",
        "Mr & Mrs Al Keel": "given=al; family=keel; kind=couple",
        "Al & Jo B Keel Jr": "given=al; family=keel; partner=jo b keel jr; kind=couple",
        "Keel Roofing, Inc.": "family=keel roofing; kind=organisation; organisation=keel roofing",
        "Keel & Penry": "family=keel and penry; kind=organisation; organisation=keel and penry",
    },
    "street": {
        "16 Linnell Circle": "number=16; name=linnell cir",
        "Apt 2, 5b Main St": "number=5b; name=main st; unit=2",
        "Hauptstraße 5": "number=5; name=hauptstr",
        "5th Avenue": "name=5th ave",
        "12": "number=12",
        "208 1/2 West Elm St": "number=208 1/2; name=w elm st; direction=w",
        "Ivy House, 2/15 Elm St": "number=15; name=elm st; unit=2; house=ivy house",
        "PO Box #12": "number=12; name=po box; box=12",
        "RR 3 Box 9": "number=9; name=rr 3; box=9",
    },
    "address": {
        "9 Elm Ct North Haven CT 06473": "number=9; street=elm ct; city=n haven; region=ct; "
        "postal_code=06473",
        "Flat 3 7 Elm Close Leeds LS6 2AB UK": "number=7; street=elm cl; unit=3; city=leeds; "
        "postal_code=ls62ab; country=gb",
        "Reno, NV 89501": "city=reno; region=nv; postal_code=89501",
        "12345 Elm Road": "number=12345; street=elm rd",
    },
    "company": {
        "Acme Holdings Co., Ltd.": "name=acme holdings; words=acme holdings",
        "Acme Fund XIV, L.P.": "name=acme fund xiv; words=acme fund; numbers=14",
        "Acme U S A": "name=acme usa; words=acme usa",
    },
    "date": {"4/16/2012": "year=2012; month=04; day=16"},
}


@pytest.mark.parametrize("kind", PARTS)
def test_parts(kind):
    names = FIELD_TYPES[kind].parts
    columns = prepare_field(Field("f", kind, names), pa.array(list(PARTS[kind])))
    rows = zip(*(columns[value_column("f", name)].to_pylist() for name in names), strict=True)
    found = [
        "; ".join(f"{name}={part}" for name, part in zip(names, row, strict=True) if part)
        for row in rows
    ]
    assert dict(zip(PARTS[kind], found, strict=True)) == PARTS[kind]


PLACEHOLDERS = {
    "text": ["NULL"],
    "given_name": ["Mrs.", "FNU", "NULL"],
    "full_name": ["NULL"],
    "company": ["none"],
    "street": ["No address", "NULL"],
    "postal_code": ["00000", "00000-0000", "XXXXX"],
    "phone": ["000-000-0000", "(999) 999-9999", "(123) 456-7890", "none"],
    "email": ["none@example.org", "noemail@example.org"],
    "identifier": ["000-00-0000", "0", "999-99-9999", "111111111", "XXX-XX-XXXX", "NULL", "NaN"],
    "date": ["0000-00-00", "9999-12-31", "0001-01-01T00:00:00", "NaT"],
    "decimal": ["NaN"],
}


@pytest.mark.parametrize("kind", FIELD_TYPES)
def test_placeholders_are_blank(kind):
    texts = [None, "", " \t\n", "\u3000", "N/A", "-", "?", "Unknown", *PLACEHOLDERS.get(kind, [])]
    texts += ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?"]
    assert prepared(kind, texts) == ([None] * len(texts), [State.BLANK] * len(texts))


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        ("date", ["2023-02-29", "13/13/2020", "May 2020", "1999", "soon", "1 Jan 2020 1:00+99:00"]),
        ("integer", ["1.5", "twelve", "12 34", "1-2"]),
        ("decimal", ["1,23,4", "1.2.3", "inf", "5%", "1 2"]),
        ("phone", ["123", "call me", "12345678901234567", "6.17555E+09"]),
        ("identifier", ["1.23457E+11", "1,23457E+11", "4E+15", "1.0E18"]),
        ("email", ["ann", "ann@", "a b@example.org", "a@b@example.org"]),
    ],
)
def test_values_that_do_not_parse_are_invalid(kind, texts):
    assert prepared(kind, texts) == ([None] * len(texts), [State.INVALID] * len(texts))


def test_ignore_holds_as_written_and_standardized():
    values, states = prepared("identifier", ["123-45-6789", "5"], ignore=("123456789",))
    assert (values, states) == ([None, "5"], [State.BLANK, State.VALID])
    assert prepared("date", ["Pending", "1 Jan 1900"], ignore=("pending", "1900-01-01"))[1] == [
        State.BLANK
    ] * 2  # fmt: skip


@pytest.mark.parametrize(
    ("kind", "validity", "good", "bad"),
    [
        ("identifier", Validity(pattern=r"\d{9}"), "123-45-6780", "1234567890"),
        ("identifier", Validity(pattern=r"[A-Z]{2}-\d"), "AB-1", "AB1"),
        ("integer", Validity(least="0", most="120"), "99", "1000"),
        ("decimal", Validity(least="-1.5"), "-1.50", "-2"),
        ("date", Validity(most="31 Dec 2020"), "12/31/2020", "2021-01-01"),
        ("text", Validity(values=("M", "F")), "f", "x"),
    ],
)
def test_valid(kind, validity, good, bad):
    values, states = prepared(kind, [good, bad, ""], validity=validity)
    assert values[0] and values[1] is None
    assert states == [State.VALID, State.INVALID, State.BLANK]


def test_synonyms_lead_to_one_value():
    synonyms = {"New York": ("NYC", "N.Y.")}
    values, _ = prepared("text", ["nyc", "N.Y.", "new york", "York", ""], synonyms=synonyms)
    assert values == ["new york"] * 3 + ["york", None]


def test_a_region_makes_national_and_international_numbers_equal():
    values, _ = prepared("phone", ["020 7946 0958", "+44 20 7946 0958", "12"], region="GB")
    assert values == ["442079460958", "442079460958", None]


def test_several_values_are_a_sorted_set():
    lists = [["B@x.org", "a@x.org", "b@x.org", None, "bad"], [], None, ["bad"], ["n/a"]]
    expected = (
        [f"a@x.org{VALUE_SEPARATOR}b@x.org", None, None, None, None],
        [State.VALID, State.BLANK, State.BLANK, State.INVALID, State.BLANK],
    )
    assert prepared("email", pa.array(lists)) == expected
    joined = [items and ";".join(filter(None, items)) for items in lists]
    assert prepared("email", [text or None for text in joined], split=";") == expected


def test_too_many_values_are_refused():
    with pytest.raises(MatchlakeError, match="101 values"):
        prepared("text", pa.array([["a"] * (MAX_VALUES + 1)]))


def test_a_composite_is_a_bag_of_words():
    given_names = pa.array(["mary ann", "lee", None, None])
    surnames = pa.array(["lee", "ann mary", "lee", None])
    bags = bag_of_words([given_names, surnames]).to_pylist()
    assert bags == ["ann lee mary", "ann lee mary", "lee", None]


@pytest.mark.parametrize("letter", ["a", "語"])
def test_long_values_are_bounded_and_stay_different(letter):
    one, other, same = prepared("text", [letter * 50_000 + end for end in "xyx"])[0]
    assert one == same != other
    assert len(one) == MAX_VALUE_LENGTH


SPELLINGS = [text for values in STANDARD.values() for texts in values.values() for text in texts]
FRAGMENTS = st.sampled_from(
    ["jan", "1", "12", "2020", "99", " ", "-", "/", ":", "+", ".", ",", "e"]
)
ANY_TEXT = st.none() | st.text(max_size=12) | st.sampled_from(SPELLINGS)
ANY_TEXT |= st.lists(FRAGMENTS, max_size=14).map("".join)


@pytest.mark.parametrize("kind", FIELD_TYPES | ORDERING_TYPES)
@settings(max_examples=15)
@given(st.lists(ANY_TEXT, max_size=12), st.integers(0, 3), st.sampled_from([None, ","]))
def test_a_value_depends_on_no_other_row(kind, texts, start, split):
    spec = Field("f", kind, tuple((FIELD_TYPES | ORDERING_TYPES)[kind].parts), split=split)
    whole = prepare_field(spec, pa.array(texts, pa.string())[start:])
    alone = [prepare_field(spec, pa.array([text], pa.string())) for text in texts[start:]]
    for name, column in whole.items():
        assert column.to_pylist() == [one[name][0].as_py() for one in alone]
        assert "" not in column.to_pylist()


@pytest.mark.parametrize("kind", FIELD_TYPES)
@pytest.mark.parametrize(
    "raw",
    [
        pa.array([], pa.string()),
        pa.nulls(3, pa.string()),
        pa.array([], pa.list_(pa.string())),
        pa.nulls(3, pa.list_(pa.string())),
        pa.array([["1"], None, []])[1:],
    ],
)
def test_empty_and_null_batches(kind, raw):
    spec = Field("f", kind, tuple(FIELD_TYPES[kind].parts), ("x",), {"1": ("2",)}, Validity("."))
    columns = prepare_field(spec, raw)
    for name in spec.columns:
        assert columns[name].equals(pa.nulls(len(raw), pa.string()))


def read_as(field, texts, sources=None):
    record = {"id": "id", "source": "source"}
    rules = {"rule": points_rule({"field": "f", "weight": 1})}
    table = table_of(f=texts, source=sources or ["crm"] * len(texts))
    _, records = prepare_records(policy_of({"f": field}, rules, record=record), table)
    return records[value_column("f")].to_pylist()


def test_each_source_shows_its_own_date_order():
    texts = ["01/02/2024", "25/12/2024", "01/02/2024", "12/25/2024"]
    assert read_as("date", texts, ["uk", "uk", "us", "us"])[::2] == ["2024-02-01", "2024-01-02"]


def test_a_source_shows_its_decimal_mark():
    assert read_as("decimal", ["1,234", "2,5"]) == ["1.234", "2.5"]
    assert read_as("decimal", ["1,234", "2.5"]) == ["1234", "2.5"]


@pytest.mark.parametrize(
    ("kind", "texts", "remedy"),
    [
        ("date", ["01/02/2024", "2024-03-04"], "order: dmy"),
        ("date", ["01/02/2024", "25/12/2024", "12/25/2024"], "mixes two spellings"),
        ("decimal", ["1,234", "7"], "decimal_mark"),
    ],
)
def test_two_meanings_are_never_guessed(kind, texts, remedy):
    with pytest.raises(MatchlakeError, match=remedy):
        read_as(kind, texts)


def test_a_declared_convention_is_the_only_one():
    dates = read_as({"type": "date", "order": "dmy"}, ["01/02/2024", "12/25/2024", "2024-03-04"])
    assert dates == ["2024-02-01", None, "2024-03-04"]
    assert read_as({"type": "decimal", "decimal_mark": ","}, ["1.234", "2.5"]) == ["1234", None]

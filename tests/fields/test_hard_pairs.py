"""Names, addresses and companies as people write them, under the policies in conf/."""

import csv
import random
from pathlib import Path

import pyarrow as pa
import pytest

from matching.pipeline.in_memory import try_policy
from matching.policy.loading import load_policy
from tests.fields import pairs
from tests.trials import clusters_of

CONF = Path(__file__).parents[2] / "conf"
COLUMNS = {
    "contacts": "name address phone email country",
    "people": "first_name last_name street zip dob phone email ssn updated_at",
    "households": "first_name last_name street zip dob",
    "companies": "name street postal_code tax_id",
}


def clusters(policy, records):
    """Of records numbered from 0, in which a column that is left out is blank."""
    blank = dict.fromkeys(COLUMNS[policy].split(), "")
    rows = [blank | record | {"record_id": str(n)} for n, record in enumerate(records)]
    trial = try_policy(load_policy(CONF / f"{policy}.yaml"), pa.Table.from_pylist(rows))
    return [sorted(map(int, cluster)) for cluster in clusters_of(trial)]


def merged(policy, column, values, shared):
    """The pairs of values that merge, when each pair's other columns are `shared(its number)`."""
    records = [shared(n) | {column: value} for n, pair in enumerate(values) for value in pair]
    found = clusters(policy, records)
    return [
        pair
        for n, pair in enumerate(values)
        if any({2 * n, 2 * n + 1} <= set(cluster) for cluster in found)
    ]


def own_word(number):
    """A word that is far from that of any other number."""
    return "".join(random.Random(number).choices("bdgklmnprt", k=9))


def one_address(number):
    return {"address": f"{number + 1} Elm Rd, Reno, NV 89501"}


def one_name(number):
    return {"name": f"{own_word(number)} {own_word(number)}son"}


def one_family(number):
    return {"first_name": "Ann", "last_name": "Keel", "zip": str(20000 + number)}


def one_office(number):
    return {"street": f"{number + 1} {own_word(number)} Rd", "postal_code": str(20000 + number)}


@pytest.mark.parametrize(
    ("policy", "column", "same", "other", "shared"),
    [
        ("contacts", "name", pairs.SAME_NAMES, pairs.OTHER_NAMES, one_address),
        ("contacts", "address", pairs.SAME_ADDRESSES, pairs.OTHER_ADDRESSES, one_name),
        ("households", "street", pairs.SAME_STREETS, pairs.OTHER_STREETS, one_family),
        ("companies", "name", pairs.SAME_COMPANIES, pairs.OTHER_COMPANIES, one_office),
    ],
    ids=["names", "addresses", "streets", "companies"],
)
def test_only_the_same_merge(policy, column, same, other, shared):
    found = merged(policy, column, same + other, shared)
    assert sorted(set(found) ^ set(same)) == []


def test_a_phone_is_read_by_its_records_country():
    numbers = [tuple(row[1:]) for row in pairs.SAME_PHONES]

    def shared(number):
        return one_name(number) | {"country": pairs.SAME_PHONES[number][0]}

    assert merged("contacts", "phone", numbers, shared) == numbers


@pytest.mark.parametrize(
    ("column", "texts"),
    [
        ("phone", ["+1 (111) 111-1111", "+49 0000 000000", "001 999 999 9999", "+44 1234567890"]),
        ("phone", ["555-555-5555 x1", "(617) 000-0000", "0123456789", "+1 987 654 3210"]),
        ("phone", ["000-000-0001", "+33 1 02 03 04 05"]),
        ("email", ["geen@example.org", "aucun@example.org"]),
        ("email", ["N.A.@example.org", "<none@example.org>", "no_email@example.org", "a@none.com"]),
        ("email", ["do-not-reply@example.org", "noemail12@example.org", "keine@example.org"]),
        ("address", ["No fixed abode", "(unknown)", "Reno, NV 89501"]),
    ],
)
def test_a_placeholder_joins_nobody(column, texts):
    def shared(number):
        return one_name(number) | {"country": "US"}

    assert merged("contacts", column, [(text, text) for text in texts], shared) == []


HOME = {"street": "5 Elm Rd", "zip": "01876", "last_name": "Keel"}


@pytest.mark.parametrize(
    ("policy", "shared", "column", "values"),
    [
        ("people", HOME | {"first_name": "Al"}, "last_name", ["Keel Jr", "Keel", "Keel, Sr."]),
        ("people", HOME, "first_name", ["Hugh II", "Hugh", "Hugh III"]),
        ("households", HOME, "street", ["5 Elm Rd #A", "5 Elm Rd", "5 Elm Rd #B"]),
        ("contacts", one_address(1), "name", ["Al Keel Jr", "Al Keel", "Al Keel Sr"]),
        ("contacts", one_address(1), "name", ["John Keel", "J Keel", "Jane Keel"]),
    ],
)
def test_a_vague_record_joins_neither_of_two_that_differ(policy, shared, column, values):
    found = clusters(policy, [shared | {column: value} for value in values])
    assert found == [[0], [1], [2]]


def test_a_couple_joins_its_first_person():
    names = ["Al Keel", "Al & Jo Keel", "Jo Keel"]
    assert clusters("contacts", [one_address(1) | {"name": name} for name in names]) == [
        [0, 1],
        [2],
    ]


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("Björn|Käßler", "BJOERN|KAESSLER", True),
        ("Björn|Käßler", "Bjorn|Kassler", True),
        ("Наталья|Орлова", "Natalia|Orlova", True),
        ("Ana|de la Vega", "Ana|Delavega", True),
        ("Jan|Berg, van der", "Jan|Van Der Berg", True),
        ("Hugh|Penry IV", "Hugh|Penry, 4th", True),
        ("Mr J|Novak", "Mrs J|Novak", False),
        ("José María|Olmedo", "María José|Olmedo", False),
        ("Michael|Novak", "Michal|Novak", False),
        ("Hugh|Penry IV", "Hugh|Penry V", False),
        ("Hugh|Penry Junior", "Hugh|Penry Senior", False),
    ],
)
def test_people_who_share_only_an_address(one, other, is_same):
    names = [
        dict(zip(("first_name", "last_name"), name.split("|"), strict=True))
        for name in (one, other)
    ]
    assert (clusters("people", [HOME | name for name in names]) == [[0, 1]]) == is_same


def test_twins_stay_apart_though_all_else_agrees():
    family = HOME | {"dob": "2010-05-06", "phone": "617-555-0142", "email": "keels@example.org"}
    twins = [
        {"first_name": "Iris", "ssn": "900-12-3456"},
        {"first_name": "Tom", "ssn": "900-12-3457"},
    ]
    assert clusters("people", [family | twin for twin in twins]) == [[0], [1]]


@pytest.mark.parametrize("policy", COLUMNS)
def test_the_shared_cases(shared, policy):
    with (shared / "cases" / f"{policy}.csv").open(newline="", encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines))
    found = clusters(policy, rows)
    expected = [[n, n + 1] for n in range(0, len(rows), 2) if rows[n]["expect"] == "same"]
    assert sorted(cluster for cluster in found if len(cluster) > 1) == expected

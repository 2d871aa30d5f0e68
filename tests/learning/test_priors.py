"""What no table can teach the learner, and what is too little to merge on."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.labelled import Labelled
from benchmarks.shapes import registers
from benchmarks.shapes.clerk import Clerk
from matching.learning.model import Hints, fit_model
from tests.invented import families
from tests.learning.test_shapes import merges, opening

ANN = {
    "first_name": "Annika",
    "last_name": "Quillfeather",
    "street": "77 Larkspur Road",
    "city": "Oxbow",
    "zip": "40217",
    "dob": "1971-03-14",
    "phone": "212-555-0188",
    "email": "annika.quillfeather31@example.org",
    "ssn": "512-44-7031",
}
HOME = ["last_name", "street", "city", "zip", "phone", "email"]
NAME = ["first_name", "last_name"]
MOVED = {"street": "9 Tern Close", "city": "Larch", "zip": "90301", "phone": "415-555-0120"}


def only(*columns, **changes):
    return {name: ANN[name] for name in columns} | changes


APART = {
    "a birthday": only("dob"),
    "a mailbox": only("email"),
    "a phone": only("phone"),
    "an address": only("street", "city", "zip"),
    "a name": only(*NAME),
    "a given name in a town": only("first_name", "city", "zip"),
    "all that a household shares": only(*HOME),
    "a spouse": only(*HOME, first_name="Oswald"),
    "a twin": only(*HOME, "dob", first_name="Oswald"),
    "a twin with a like name": only(*HOME, "dob", first_name="Annita", ssn="498-20-1166"),
    "a twin with a like name and no id": only(*HOME, "dob", first_name="Annike"),
    "a daughter of one name": only(*HOME, "first_name", dob="1999-11-02"),
    "a daughter with a like birth date": only(*HOME, "first_name", dob="1999-08-14"),
    "a stranger of one given name and birthday": only(
        "first_name", "dob", **MOVED, last_name="Orr"
    ),
    "a namesake": only(*NAME, **MOVED, email="annika.quillfeather38@example.org"),
}
SAME = {
    "a mover": only(*NAME, "dob", **MOVED, email="aq@example.net"),
    "a mover who married": only("first_name", "ssn", **MOVED, last_name="Thornbury"),
    "a bride at home": only("first_name", "dob", "street", "city", "zip", last_name="Orr"),
    "a name and a mailbox": only(*NAME, "email"),
    "a first name and a mailbox": only("first_name", "email"),
    "a name at home": only(*NAME, "street", "city", "zip"),
}


@pytest.fixture(scope="module")
def customers():
    return Labelled.generated(1500)


@pytest.fixture(scope="module")
def policy(customers):
    return customers.learn()


def levels(policy, field):
    return next(
        one for one in policy.settings.rules["learned"].compare if one.field == field
    ).levels


@pytest.mark.parametrize("case", [*APART, *SAME])
def test_what_is_enough_to_merge(customers, policy, case):
    pair = [ANN | {"record_id": "ann"}, (APART | SAME)[case] | {"record_id": "other"}]
    records = pd.concat([customers.records.head(300), pd.DataFrame(pair)], ignore_index=True)
    pivots = replace(customers, records=records).pivots(policy)
    assert (pivots["ann"] == pivots["other"]) == (case in SAME)


@pytest.fixture(scope="module")
def with_a_mailing_list(customers):
    records = customers.records.copy()
    records.loc[::15, [one for one in customers.columns if one != "email"]] = None
    return replace(customers, records=records).learn()


@pytest.mark.parametrize(
    ("mailbox", "others", "joined"),
    [
        ("annika.quillfeather31", [], True),
        ("quillfeathera", [], True),
        ("aquillfeather", [only(*HOME, first_name="Oswald")], True),
        ("aquillfeather", [only(*HOME, first_name="Albert")], False),
        ("oquillfeather", [], False),
        ("quillfeather", [], False),
        ("aq", [], False),
        ("info", [{}], False),
    ],
)
def test_a_record_with_no_name_joins_the_one_whose_name_its_mailbox_spells(
    customers, with_a_mailing_list, mailbox, others, joined
):
    rows = pd.DataFrame([ANN, {}, *others]).assign(email=f"{mailbox}@example.org")
    rows["record_id"] = ids = ["ann", "nameless", "other"][: len(rows)]
    records = pd.concat([customers.records.head(300), rows], ignore_index=True)
    pivots = replace(customers, records=records).pivots(with_a_mailing_list)[ids]
    assert (pivots["ann"] == pivots["nameless"]) == joined
    assert pivots.nunique() == len(ids) - joined


@pytest.mark.parametrize("case", [one for one in APART if "twin" in one or "daughter" in one])
def test_a_record_with_no_name_is_no_bridge_to_a_relative(customers, with_a_mailing_list, case):
    rows = pd.DataFrame([ANN, {}, APART[case]]).assign(email="aquillfeather@example.org")
    rows["record_id"] = ["ann", "nameless", "other"]
    records = pd.concat([customers.records.head(300), rows], ignore_index=True)
    pivots = replace(customers, records=records).pivots(with_a_mailing_list)
    assert pivots["ann"] != pivots["other"]


def test_no_table_teaches_that_a_given_name_or_an_id_hardly_matters(customers):
    rng, records = np.random.default_rng(0), customers.records.copy()
    for name in ("first_name", "ssn"):
        spoiled = rng.random(len(records)) < 0.2
        records.loc[spoiled, name] = rng.permutation(records[name])[spoiled]
    policy = replace(customers, records=records).learn()
    assert levels(policy, "first_name")["else"] <= -3.5
    assert levels(policy, "ssn")["else"] <= -4


def test_no_table_teaches_that_nobody_moves(customers):
    home = customers.records.groupby(customers.records["record_id"].map(customers.entities))
    settled = customers.records.assign(
        **home[["street", "city", "zip", "phone"]].transform("first")
    )
    policy = replace(customers, records=settled).learn()
    pair = [ANN | {"record_id": "ann"}, SAME["a mover"] | {"record_id": "other"}]
    records = pd.concat([settled.head(300), pd.DataFrame(pair)], ignore_index=True)
    pivots = replace(customers, records=records).pivots(policy)
    assert pivots["ann"] == pivots["other"]


def test_a_sparse_id_is_kept(customers):
    few = customers.records["ssn"].where(np.arange(1500) % 100 == 0)
    policy = replace(customers, records=customers.records.assign(ssn=few)).learn()
    assert levels(policy, "ssn")["exact"] > 15


def test_a_familys_number_is_no_personal_id():
    table = registers.patients(2000)
    home = table.records.groupby(["addr1", "postcode"]).ngroup()
    numbers = (home * 7919 + 10**9).astype(str)
    table = replace(table, records=table.records.assign(national_id=numbers))
    assert table.accuracy(table.learn()).precision > 0.98


def test_the_threshold_rises_with_the_table():
    thresholds = [
        registers.patients(size).learn().settings.rules["learned"].thresholds[0].at
        for size in (1000, 8000)
    ]
    assert thresholds[1] >= thresholds[0] + 2


def test_a_witness_stops_the_merges_of_juniors():
    """Every son has his father's name, so a name and an address show nothing."""
    table = registers.patients(1500)
    fathers = table.records.dropna(subset="dob").assign(national_id=None)
    days = np.random.default_rng(0).integers(0, 9000, len(fathers)).astype("datetime64[D]")
    sons = fathers.assign(record_id="son " + fathers["record_id"], dob=(days + 11_000).astype(str))
    sons.loc[sons.index[::4], "dob"] = None
    both = replace(table, records=pd.concat([fathers, sons], ignore_index=True))
    policy = both.learn()
    pivots = both.pivots(policy)
    assert pivots[sons["record_id"]].isin(pivots[fathers["record_id"]]).mean() < 0.03
    assert "Close pairs often differ in dob" in opening(policy)


def test_an_age_tells_a_son_from_his_father_though_some_duplicates_differ_in_it(customers):
    years = pd.to_numeric(customers.records["dob"].str[:4], errors="coerce")
    years[::30] -= 7
    records = customers.records.drop(columns=["dob", "ssn"])
    records["age"] = (2025 - years).dropna().astype(int).astype(str)
    policy = replace(customers, records=records).learn()
    pair = pd.DataFrame([only(*HOME, "first_name", record_id=age, age=age) for age in ("54", "26")])
    pivots = replace(customers, records=pd.concat([records.head(300), pair])).pivots(policy)
    assert pivots["54"] != pivots["26"]


def survey(repeated):
    """Two waves of answers to six questions. Half of the people answer twice, if `repeated`."""
    clerk, rows = Clerk(0), []
    for number in range(1500):
        answers = {f"q{question}": "abcdefghij"[clerk.randrange(10)] for question in range(6)}
        waves = clerk.sources(0.25, 0.25) if repeated else clerk.sources(0.5, 0.5)
        rows += [answers | {"entity_id": str(number), "source": wave} for wave in waves]
    return clerk.table(rows)


def test_records_of_categories_merge_only_where_equal_ones_are_rare_within_a_source():
    table = survey(repeated=True)
    policy = table.learn()
    found = table.accuracy(policy)
    assert found.f1 > 0.99
    assert 0.9 < Labelled.stated_precision(policy)[0] <= found.precision
    assert not merges(survey(repeated=False).learn())


@pytest.mark.long
def test_the_planted_pairs(shared):
    folder = shared / "data" / "planted"
    records, pairs = (pd.read_csv(folder / f"{one}.csv", dtype=str) for one in ("records", "pairs"))
    table = Labelled(records, pd.Series())
    pivots = table.pivots(table.learn())
    merged = pivots[pairs["left_id"]].to_numpy() == pivots[pairs["right_id"]].to_numpy()
    assert not merged[pairs["expect"] == "apart"].any()
    assert (~merged[pairs["expect"] == "same"]).sum() <= 4


@pytest.mark.parametrize("form", ["two unknown columns", "one word"])
def test_households_stay_apart_whatever_form_their_names_have(form):
    table = families()
    records = table.records.drop(columns="γέννηση")
    if form == "one word":
        records = records.assign(name=records.pop("πελάτης").str.replace(" ", ""))
    else:
        records[["α", "β"]] = records.pop("πελάτης").str.split(expand=True)
    table = replace(table, records=records)
    found = table.accuracy(table.learn())
    assert found.precision > 0.98
    assert found.recall > 0.75


def test_records_that_agree_in_very_many_fields_are_no_relatives(customers):
    mixture = fit_model(customers.sample(), Hints())[1]._fit.mixture
    earned = np.full((len(mixture.evidence), 1), 30.0)
    assert replace(mixture, limits=()).chances(earned).match[0] > 0.999


@pytest.fixture(scope="module")
def companies():
    clerk = Clerk(0)
    firms = [
        {"entity_id": n, "company": f"{' '.join(clerk.words(2))} Ltd", "vat_id": f"GB{tax}"}
        | {"street": f"{n + 1} {clerk.words(1)[0]} Road"}
        for n, tax in enumerate(np.random.default_rng(0).integers(10**8, 10**9, 300))
    ]
    table = clerk.table([*firms, *firms[:100]])
    return table, table.learn()


@pytest.mark.parametrize(
    ("one", "other", "merged"),
    [
        ("Penry Glass Ltd", "Keelson Group Ltd", True),
        ("The Quillon Tools Co", "Quillon Tools GmbH & Co. KG", True),
        ("Quillon Tools gbh", "Quillon Tools", True),
        ("Quillon Vantry Precision Too", "Quillon Vantry Precision Tools Ltd", True),
        ("Quillon Vantry Precision Tools Gm", "Quillon Vantry Precision Tools", True),
        ("Quillon Tools Ltd", "Quillon Holding Ltd", False),
        ("Quillon Ltd", "Quillon Logistics Ltd", False),
        ("Quillon Tools Ltd", "Quillon Tools B Ltd", False),
        ("Quillon Vantry Precision Tools", "Quillon Vantry Precision Tools UK", False),
    ],
)
def test_a_tax_id_merges_a_renamed_company_but_not_a_sister(companies, one, other, merged):
    table, policy = companies
    shared = {"vat_id": "GB482157301", "street": "1 Elm Rd"}
    pair = pd.DataFrame([{"record_id": name, "company": name} | shared for name in (one, other)])
    pivots = replace(table, records=pd.concat([table.records, pair])).pivots(policy)
    assert (pivots[one] == pivots[other]) == merged

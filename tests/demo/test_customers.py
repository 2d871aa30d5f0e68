import pandas as pd
import pytest

from matching.demo.customers import generate_customers

COLUMNS = [
    *("record_id", "first_name", "last_name", "street", "city", "zip", "dob", "phone", "email"),
    *("ssn", "updated_at", "entity_id", "household_id"),
]


@pytest.fixture(scope="module")
def customers():
    return generate_customers(30_000, seed=1)


@pytest.mark.parametrize("count", [0, 1, 2, 7, 500])
def test_makes_as_many_text_records_as_asked(count):
    made = generate_customers(count)
    assert list(made.columns) == COLUMNS
    assert len(made) == made.record_id.nunique() == count
    assert all(value is None or isinstance(value, str) for value in made.to_numpy().ravel())


def test_the_seed_decides_everything():
    pd.testing.assert_frame_equal(generate_customers(300, 5), generate_customers(300, 5))
    assert not generate_customers(300, 5).equals(generate_customers(300, 6))


def test_neither_ids_nor_row_order_give_the_truth_away(customers):
    for rows in (customers, customers.sort_values("record_id")):
        assert (rows.entity_id == rows.entity_id.shift()).mean() < 0.001


def test_people_repeat_and_live_in_one_household(customers):
    assert 1.6 < len(customers) / customers.entity_id.nunique() < 2
    assert customers.groupby("entity_id").household_id.nunique().max() == 1
    assert customers.groupby("household_id").entity_id.nunique().max() == 5


def test_names_have_a_long_tail(customers):
    shares = customers.last_name.str.lower().value_counts(normalize=True)
    assert 0.005 < shares.iloc[0] < 0.02
    assert len(shares) > 4000


def test_holds_the_hard_cases(customers):
    names = customers.groupby("entity_id").first_name.agg(set)
    assert any({"Robert", "Bob"} <= used for used in names)
    assert customers.last_name.str.endswith(" Jr").any()
    assert (customers.groupby(["household_id", "dob"]).entity_id.nunique() > 1).any()
    assert (customers.zip.str[:2].groupby(customers.entity_id).nunique() > 1).mean() > 0.03
    assert customers.zip.str.startswith("0").any()
    assert (customers.ssn == "000-00-0000").any()
    assert 0.2 < customers.ssn.isna().mean() < 0.3


def test_chunks_share_no_record_person_or_household():
    first, second = (generate_customers(2000, start=at, population=4000) for at in (0, 2000))
    for column in ("record_id", "entity_id", "household_id"):
        assert not set(first[column]) & set(second[column])
    assert set(first.ssn.dropna()) & set(second.ssn) == {"000-00-0000", "000000000"}


def test_postal_codes_multiply_with_the_population():
    small, large = (generate_customers(5000, population=size) for size in (5000, 10_000_000))
    assert large.zip.str[:5].nunique() > 10 * small.zip.str[:5].nunique()

import shutil
from pathlib import Path

import pytest

import matching
from matching.demo.customers import generate_customers
from tests.stores import frame_of

POLICY = Path(__file__).parents[2] / "benchmarks" / "customers.yaml"


def policy(*overrides):
    return matching.load_policy(POLICY, ["fields.city=text", "record.deleted=gone", *overrides])


def customers(count, seed=0, start=0):
    table = generate_customers(count, seed, start=start, population=5000)
    return table.drop(columns=["entity_id", "household_id"])


def night(spark, store, rows, *overrides, **options):
    """`rows` are one table, or a dict of each source's."""

    def frame(table):
        cells = table.astype(object).where(table.notna(), None)
        return frame_of(spark, cells.to_numpy().tolist(), list(table))

    inputs = {n: frame(one) for n, one in rows.items()} if isinstance(rows, dict) else frame(rows)
    return matching.run(policy(*overrides), inputs, store, spark=spark, **options)


@pytest.fixture(scope="session")
def table():
    return customers(3000)


@pytest.fixture(scope="session")
def first_night(spark, table, tmp_path_factory):
    store = tmp_path_factory.mktemp("checked") / "store"
    night(spark, store, table)
    return store


@pytest.fixture
def store(first_night, tmp_path):
    return shutil.copytree(first_night, tmp_path / "store")

"""The kernels take shorter ways for a few rows, and those give what the usual ways give."""

from pathlib import Path
from random import Random

import numpy as np
import pyarrow as pa
import pytest

import matching
from matching.clusters import graph
from matching.columns import raw_column
from matching.fields.preparation import prepare
from tests.random_policies import random_policy, random_records

CONTACTS = {
    "name": ["Ann & Bo Lee", "Müller, Jörg Jr.", "Acme Holdings Ltd", "", None, "n/a", "山田 太郎"],
    "address": [
        "5 N Main St Apt 2, Ayr, MA 01876",
        "Hauptstraße 3, 10115 Berlin",
        "PO Box 7",
        None,
    ],
    "country": ["US", "Deutschland", "nowhere", None],
    "phone": ["617-555-0101; +49 30 1234567", "030 1234567 x12", "000", None, ""],
    "email": ["Ann <ANN@example.org>;bo@example.org", "none@none.com", "ann", None],
}


def assert_prepared_alike(policy, records):
    plan = policy.plan()
    raw = {raw_column(name): records[one.column].chunk(0) for name, one in plan.readers.items()}
    alone = [
        prepare(plan.preparation, {name: values[n : n + 1] for name, values in raw.items()}, {})
        for n in range(len(records))
    ]
    assert (
        pa.Table.from_batches(alone).to_pylist() == prepare(plan.preparation, raw, {}).to_pylist()
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_record_alone_is_prepared_as_in_a_batch(seed):
    random = Random(seed)
    assert_prepared_alike(random_policy(random), random_records(random, 40))


def test_so_are_whole_names_addresses_and_lists():
    random, policy = (
        Random(0),
        matching.load_policy(Path(__file__).parents[2] / "conf/contacts.yaml"),
    )
    records = pa.table({name: random.choices(own, k=40) for name, own in CONTACTS.items()})
    assert_prepared_alike(policy, records)


def test_a_few_links_give_the_components_that_scipy_gives(monkeypatch):
    left, right = np.random.default_rng(0).integers(0, 200, (2, 150))
    few = graph.lowest_member(200, left, right)
    monkeypatch.setattr(graph, "_FEW_LINKS", 0)
    assert few.tolist() == graph.lowest_member(200, left, right).tolist()

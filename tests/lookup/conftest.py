import datetime as dt
import shutil

import pandas as pd
import pytest

import matching
from tests.lookup.test_lookups import PEOPLE
from tests.stores import contacts, people

TYPED = """\
version: 1
record: {id: id}
fields: {name: full_name, email: {type: email, max_names: 2}, born: date}
rules:
  same:
    compare: [{field: email, weight: 60}, {field: born, weight: 40}]
    thresholds: [{at: 60, action: merge}]
passes: {email: {window: [email]}}
golden: {columns: {spent: {method: add}}}
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Indexes stay out of the user's own cache."""
    monkeypatch.setenv("MATCHLAKE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def made(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made") / "store"
    matching.run(contacts("guards.max_size=4"), people(spark, PEOPLE), folder)
    return folder


@pytest.fixture
def store(made, tmp_path):
    return shutil.copytree(made, tmp_path / "store")


@pytest.fixture(scope="module")
def typed_store(spark, tmp_path_factory):
    row = {"id": 1, "name": "Ann Lee", "email": "ann@x.org", "born": "25/12/1970", "spent": "3"}
    row |= {"visits": 2, "seen": dt.datetime(2020, 1, 2), "tags": ["a"]}
    folder = tmp_path_factory.mktemp("typed") / "store"
    matching.run(matching.parse_policy(TYPED), pd.DataFrame([row]), folder)
    return folder

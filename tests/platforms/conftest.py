"""One job for every cluster, and what local Spark makes of it."""

from dataclasses import dataclass
from pathlib import Path

import pytest

import matching
from matching.demo.customers import generate_customers
from tests.processes import ROOT, delta_rows

OWN_RULE = """
  own_rule:
    compare:
      - {field: dob, using: exact, required: true}
      - {field: last_name, using: "house_rules:same_start", weight: 60}
      - {field: first_name, using: synonym, thesaurus: words/names.csv, weight: 40}
    thresholds:
      - {at: 100, action: merge}

passes:
"""

HOUSE_RULES = """
import os, time

def same_start(left, right):
    try:
        os.rename({trap!r}, {trap!r} + "-" + str(os.getpid()))
        time.sleep(300)
    except FileNotFoundError:
        pass
    return (left.str[:3] == right.str[:3]).astype(float)
"""


@dataclass(frozen=True)
class Job:
    """Two nights under a policy that names a thesaurus and a user's function.

    While the file `trap` exists, the first worker to call the function adds its process id to
    the file's name and hangs.
    """

    folder: Path

    @property
    def trap(self):
        return self.folder / "trap"

    def first_night(self, store):
        return [
            self.folder / "policy.yaml",
            "--input",
            self.folder / "all.parquet",
            "--store",
            store,
        ]

    def second_night(self, store):
        changes = self.folder / "changes.parquet"
        return [self.folder / "policy.yaml", "--input", changes, "--store", store, "--changes"]


def results(store):
    tables = {name: delta_rows(store / name) for name in ("match_keys", "golden_records", "links")}
    assert all(tables.values())
    return tables


@pytest.fixture
def users_environment(monkeypatch):
    """Without the suite's choice of engine, which the programs of a test would inherit."""
    monkeypatch.delenv("MATCHLAKE_ENGINE")
    monkeypatch.delenv("MATCHLAKE_SPARK_CONF")


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    made = Job(tmp_path_factory.mktemp("job"))
    policy = (ROOT / "benchmarks" / "customers.yaml").read_text()
    (made.folder / "policy.yaml").write_text(policy.replace("\npasses:\n", OWN_RULE))
    (made.folder / "house_rules.py").write_text(HOUSE_RULES.format(trap=str(made.trap)))
    (made.folder / "words").mkdir()
    (made.folder / "words" / "names.csv").write_text("Robert,Bob\nWilliam,Bill\n")
    customers = generate_customers(2000).drop(columns=["entity_id", "household_id"])
    customers[:1900].to_parquet(made.folder / "all.parquet", index=False)
    customers.loc[1850:1865, "ssn"] = ""  # Few enough to pass the checks for a broken feed.
    customers[1850:].to_parquet(made.folder / "changes.parquet", index=False)
    return made


@pytest.fixture(scope="session")
def local_results(spark, job, tmp_path_factory):
    store = tmp_path_factory.mktemp("local") / "store"
    policy = job.folder / "policy.yaml"
    matching.run(policy, job.folder / "all.parquet", store, spark=spark)
    matching.run(policy, job.folder / "changes.parquet", store, spark=spark, changes=True)
    found = results(store)
    assert "own_rule" in {link["rule"] for link in found["links"]}
    return found

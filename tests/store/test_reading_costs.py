"""Commands that only read a store do no more work than their answer needs."""

import subprocess
import sys
from pathlib import Path

import pytest

import matching
from matching.api import store as store_api
from matching.demo.customers import generate_customers
from matching.outputs.views import VIEWS
from tests.processes import ROOT
from tests.stores import contacts, people

STORED = "a ann 1 -; b bob 1 x; c cat 2 x; d dan 3 -; e dan 3 -; f fay 4 -; g gil 5 -; h hal 5 -"
# One joins a chain, one waits for review beside a cluster that it does not join, one is alone.
BATCH = "n1 nia 2 -; n2 dan 8 -; n3 ned 9 -"


@pytest.fixture(scope="module")
def opened(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reading") / "store"
    matching.run(contacts(), people(spark, STORED), folder, spark=spark)
    return matching.open_store(folder, spark)


@pytest.mark.parametrize(
    "output",
    [
        pytest.param(name, marks=[pytest.mark.long] * (name not in ("clusters", "review")))
        for name in VIEWS
        if name != "best_match"
    ],
)
def test_a_match_reads_only_around_the_batch_and_misses_nothing(spark, opened, output, monkeypatch):
    held_for_views, seen = store_api.held_for_views, set()

    def watched(*arguments, **options):
        narrowed = held_for_views(*arguments, **options)
        seen.update(row["id"] for row in narrowed.records.collect())
        return narrowed

    monkeypatch.setattr(store_api, "held_for_views", watched)
    found = opened.match(people(spark, BATCH), output).collect()
    assert seen == {"a", "b", "c", "d", "e", "n1", "n2", "n3"}
    monkeypatch.setattr(store_api, "held_for_views", lambda whole, *_, **__: whole)
    assert found and found == opened.match(people(spark, BATCH), output).collect()


# A child's peak starts at its parent's size, so a small process stands between.
MEASURING = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak_memory(*arguments):
    command = [Path(sys.executable).with_name("matchlake"), *arguments, "--engine", "embedded"]
    return int(subprocess.check_output([sys.executable, "-c", MEASURING, *command]))


@pytest.mark.long
def test_no_reader_takes_more_memory_than_the_run(tmp_path):
    pytest.importorskip("pysail")
    records, batch, store = (tmp_path / name for name in ("all.parquet", "few.parquet", "store"))
    customers = generate_customers(200_000)
    customers.to_parquet(records)
    customers[::700].to_parquet(batch)
    policy = ROOT / "benchmarks" / "customers.yaml"
    of_run = peak_memory("run", policy, "--input", records, "--store", store)
    assert peak_memory("match", store, "--input", batch, "--to", tmp_path / "found.csv") < of_run
    assert peak_memory("evaluate", store, "--truth", records) < of_run
    assert peak_memory("report", store, "--out", tmp_path / "report.html") < of_run

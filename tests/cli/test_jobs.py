"""What the nightly job tells a scheduler."""

import json
import runpy
import sys

import pytest

from matching.demo.customers import generate_customers
from matching.engine.delta.tables import DeltaTables
from matching.store.writing import writing
from tests.processes import ROOT

POLICY = ROOT / "conf" / "people.yaml"


@pytest.fixture
def night(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["nightly.py", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            runpy.run_path(str(ROOT / "jobs" / "nightly.py"), run_name="__main__")
        outcome = json.loads(capsys.readouterr().out)
        assert outcome["exit_status"] == end.value.code
        return outcome

    return run


def test_each_outcome_has_its_status(spark, night, tmp_path):
    customers, store = generate_customers(50), tmp_path / "store"
    customers.to_csv(tmp_path / "all.csv", index=False)
    customers[:5].to_csv(tmp_path / "few.csv", index=False)

    def status(name):
        outcome = night(POLICY, "--input", tmp_path / name, "--store", store)
        return outcome["exit_status"], outcome["status"], outcome.get("records")

    assert status("all.csv") == (0, "published", 50)
    assert status("all.csv") == (0, "unchanged", 50)
    assert status("none.csv") == (2, "refused", None)
    with writing(DeltaTables(spark, str(store))):
        assert status("all.csv") == (3, "busy", None)
    assert status("few.csv") == (4, "over_limit", None)


def test_a_refusal_replaces_last_nights_summary(night, tmp_path):
    summary = tmp_path / "summary.json"
    summary.write_text('{"records": 5}')
    assert night("--misspelt", "--summary", summary) == {"status": "refused", "exit_status": 2}
    outcome = night("absent.yaml", "--store", tmp_path / "store", "--summary", summary)
    assert "absent.yaml" in outcome["error"]
    assert json.loads(summary.read_text()) == outcome

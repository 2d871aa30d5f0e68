"""Which engine a command takes, and what it says of that."""

import json
import os
import sys
from pathlib import Path

import psutil
import pytest

from matching.engine.memory import require_memory
from matching.engine.session import spark_session
from matching.errors import NeedsSparkError
from tests.processes import finish
from tests.stores import CONTACTS, command, files_of, groups, keys_in

MATCHLAKE = Path(sys.executable).with_name("matchlake")
SPARKS_OWN_SQL = ("--set", "fields.name={type: text, from: soundex(name)}")
# As on a laptop: nothing asks for Spark, and there is no Java.
LAPTOP = dict.fromkeys(("MATCHLAKE_ENGINE", "MATCHLAKE_SPARK_CONF", "JAVA_HOME"))
LAPTOP["PATH"] = MATCHLAKE.parent

pytestmark = pytest.mark.skipif(os.environ["MATCHLAKE_ENGINE"] == "spark", reason="not embedded")


@pytest.fixture
def run(tmp_path):
    (tmp_path / "policy.yaml").write_text(CONTACTS)
    (tmp_path / "people.csv").write_text("id,name,phone,email\na,ann,1,\nb,anne,1,\nc,bob,2,\n")
    places = ["--input", tmp_path / "people.csv", "--store", tmp_path / "store"]
    return ["run", tmp_path / "policy.yaml", *places, "--summary", tmp_path / "summary.json"]


def test_with_no_java_auto_takes_the_embedded_engine(run, tmp_path):
    assert "on the embedded engine" in finish(MATCHLAKE, *run, **LAPTOP).stdout
    assert json.loads((tmp_path / "summary.json").read_text())["engine"] == "embedded"
    assert groups(keys_in(tmp_path / "store")) == "a b | c"


def test_with_no_java_what_needs_spark_is_refused_with_what_to_install(run, tmp_path):
    said = finish(MATCHLAKE, *run, *SPARKS_OWN_SQL, status=2, **LAPTOP).stderr
    assert "This needs Spark" in said and "soundex(name)" in said and "Java 17" in said
    assert "Java 17" in json.loads((tmp_path / "summary.json").read_text())["error"]
    assert not (tmp_path / "store").exists()


@pytest.mark.long
def test_auto_takes_spark_for_sparks_own_sql_and_says_why(jvm, run, tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("MATCHLAKE_SPARK_CONF")
    monkeypatch.delenv("PYSPARK_GATEWAY_PORT", raising=False)
    # As before any JVM has started.
    monkeypatch.setattr("matching.engine.choice._has_active_session", lambda: False)
    assert command(*run, *SPARKS_OWN_SQL, "--engine", "auto") == 0
    printed = capsys.readouterr()
    assert printed.err.count('Running on Spark, as the SQL "soundex(name)"') == 1
    assert "on Spark" in printed.out
    assert groups(keys_in(tmp_path / "store")) == "a b | c"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--engine", "sail"), 'no engine "sail"'),
        (("--resolver", "graphframes"), "Use --engine spark"),
        (("--store", "catalog:main.customers"), "the store is in a catalog"),
        (("--store", "a%20b"), 'the path of the store holds "%20"'),
        (SPARKS_OWN_SQL, "Use --engine spark"),
    ],
)
def test_the_embedded_engine_refuses_what_is_not_its_own(run, tmp_path, capsys, options, message):
    assert command(*run, *options) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "store").exists()


def test_too_little_memory_is_said_before_the_work(run, tmp_path, monkeypatch, capsys):
    memory = psutil.virtual_memory()._replace(total=500, available=500)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    assert command(*run) == 2
    said = capsys.readouterr().err
    assert "of memory" in said and "prepare" not in said
    assert not (tmp_path / "store").exists()


def test_a_large_table_needs_less_memory_for_each_byte_than_a_small_one(monkeypatch):
    memory = psutil.virtual_memory()._replace(total=2**30)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    for megabytes, needed in ((200, "2.7 GB"), (2000, "15.0 GB")):
        with pytest.raises(NeedsSparkError, match=needed):
            require_memory(megabytes * 2**20)


def test_with_no_java_python_takes_the_embedded_engine(run, tmp_path):
    program = (
        "import matching; print(matching.run('policy.yaml', 'people.csv', 'store').engine, "
        "matching.open_store('store').table('match_keys').count())"
    )
    assert finish(sys.executable, "-c", program, cwd=tmp_path, **LAPTOP).stdout == "embedded 3\n"


@pytest.mark.long
def test_a_store_with_row_tracking_is_written_by_spark_alone(jvm, run, tmp_path, capsys):
    assert command(*run, "--engine", "embedded") == 0
    table = f"delta.`{tmp_path}/store/golden_records`"
    spark_session(jvm).sql(
        f"ALTER TABLE {table} SET TBLPROPERTIES (delta.enableRowTracking = true)"
    )
    (tmp_path / "people.csv").write_text("id,name,phone,email\na,ann,1,\nb,anne,3,\nc,bob,2,\n")
    before = files_of(tmp_path / "store")
    assert command(*run, "--engine", "embedded") == 2
    assert "rowTracking. Use --engine spark" in capsys.readouterr().err
    assert files_of(tmp_path / "store") == before
    assert command(*run, "--engine", "spark") == 0
    assert groups(keys_in(tmp_path / "store")) == "a | b | c"

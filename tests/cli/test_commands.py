import json
import subprocess
import sys
from pathlib import Path

import pytest

import matching
from matching.demo.customers import generate_customers
from tests.stores import CONTACTS, command, contents, files_of, groups, keys_in, read

CUSTOMERS = Path(__file__).parents[2] / "benchmarks" / "customers.yaml"
HEADER = "id,name,phone,email\n"


@pytest.fixture(scope="module")
def folder(spark, tmp_path_factory):
    """A policy and a store of two sources."""
    folder = tmp_path_factory.mktemp("commands")
    (folder / "policy.yaml").write_text(CONTACTS)
    (folder / "crm.csv").write_text(f"{HEADER}1,[red]Ann,555,\n2,Bob,556,\n")
    (folder / "web.jsonl").write_text('{"id": 1, "name": "Anne", "phone": 555, "email": "a@b.c"}\n')
    inputs = ["--input", f"crm={folder}/crm.csv", "--input", f"web={folder}/web.jsonl"]
    run = ["run", folder / "policy.yaml", *inputs, "--store", folder / "store"]
    assert command(*run, "--summary", folder / "summary.json") == 0
    return folder


def test_a_run_writes_its_tables_and_a_summary(folder):
    summary = json.loads((folder / "summary.json").read_text())
    assert (summary["exit_status"], summary["sources"]) == (0, {"crm": 2, "web": 1})
    assert (summary["keys"], summary["pairs_scored"]) == (2, 1)
    assert summary["passes"]["phone"]["links"] == 1
    (link,) = read(folder / "store", "links")
    assert list(link.values())[:8] == ["crm", "1", "web", "1", "phone", "contact", 2, "merge"]
    assert "555" not in json.dumps(read(folder / "store", "runs")[0]["state"])


def test_export_prints_csv_and_runs_lists_them(folder, capfd):
    filters = ["--only", "matched", "--column", "name"]
    assert command("export", folder / "store", "pass_through", "--to", "-", *filters) == 0
    lines = capfd.readouterr().out.splitlines()
    assert [line.split(",")[0] for line in lines[1:]] == ["[red]Ann", "Anne"]
    assert command("runs", folder / "store") == 0
    assert capfd.readouterr().out.splitlines()[-1].split()[:2] == ["1", "run"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "does not exist"),
        ("ids,name,phone,email\n1,a,1,\n", 'no column "id". Did you mean "ids"?'),
        ("id,name,phones,email\n1,a,1,\n", 'Did you mean "phones"?'),
        (f"{HEADER}7,a,1,\n7,b,2,\n", 'repeated: "7" of "crm" (2 times)'),
        (f"{HEADER}7,a,1,\n ,b,2,\n", "The record id is blank in 1 "),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(folder, tmp_path, capsys, text, message):
    file, before = tmp_path / "bad.csv", files_of(folder / "store")
    if text:
        file.write_text(text)
    run = ["run", folder / "policy.yaml", "--input", f"crm={file}"]
    for store in (folder / "store", tmp_path / "new"):
        assert command(*run, "--store", store, "--summary", tmp_path / "summary.json") == 2
        assert message in capsys.readouterr().err.splitlines()[-1]
    assert json.loads((tmp_path / "summary.json").read_text())["exit_status"] == 2
    assert files_of(folder / "store") == before
    assert not (tmp_path / "new").exists()


def test_other_mistakes_are_named(folder, capsys):
    store, run = folder / "store", ["run", folder / "policy.yaml", "--input", folder / "crm.csv"]
    before = files_of(folder)
    for arguments, message in [
        ([*run, "--store", folder], "is not a Matchlake store"),
        ([*run, "--store", folder / "crm.csv"], "is a file"),
        ([*run, "--store", store, "--set", "fields.name=txet"], 'Did you mean "text"?'),
        ([*run, "--store", store, "--scope", "ful"], 'Did you mean "full"?'),
        (["init", *run[2:], "--id", "id", "--out", folder / "crm.csv"], "is an input"),
        (["export", store, "golden"], 'Did you mean "golden_records"?'),
        (["export", store, "links", "--run", 9], "has no run 9"),
        (["export", folder / "nowhere", "links"], "There is no finished run"),
        (["merge", store, "1", "2"], "crm:1 or web:1"),
        (["merge", store, "2"], "give either 2 records or --file"),
        (["undo", store, 4], "no standing decision 4"),
    ]:
        assert command(*arguments) == 2
        assert message in capsys.readouterr().err
    assert files_of(folder) == before


def test_a_header_alone_is_no_error_but_a_file_of_no_bytes_is(folder, tmp_path):
    file, store = tmp_path / "people.csv", tmp_path / "store"
    file.touch()
    assert command("run", folder / "policy.yaml", "--input", file, "--store", store) == 2
    assert not store.exists()
    for text, expected in ((HEADER, ""), (f"{HEADER}1,a,5,\n2,b,5,\n", "1 2")):
        file.write_text(text)
        assert command("run", folder / "policy.yaml", "--input", file, "--store", store) == 0
        assert groups(keys_in(store)) == expected


def settings_of(spark):
    """Less the note that Delta itself keeps there of its last commit."""
    return spark.sql("SET").where("key NOT LIKE '%lastCommitVersionInSession'").collect()


@pytest.mark.long
def test_order_partitions_and_settings_change_nothing(jvm, tmp_path):
    spark = jvm
    customers = generate_customers(1500, seed=3)
    settings = settings_of(spark)
    summary = matching.run(CUSTOMERS, spark.createDataFrame(customers), tmp_path / "one")
    assert settings_of(spark) == settings
    assert summary.clusters > 200

    other = spark.newSession()
    other.conf.set("spark.sql.shuffle.partitions", "5")
    other.conf.set("spark.sql.adaptive.coalescePartitions.enabled", "false")
    other.conf.set(
        "spark.sql.ansi.enabled", str(spark.conf.get("spark.sql.ansi.enabled") != "true")
    )
    shuffled = other.createDataFrame(customers.sample(frac=1, random_state=1)).repartition(3)
    matching.run(CUSTOMERS, shuffled, tmp_path / "other", resolver="contraction")
    assert contents(tmp_path / "other") == contents(tmp_path / "one")


def test_help_and_checking_a_policy_need_no_spark():
    script = (
        "import sys; sys.modules['pyspark'] = None; from matching.cli.app import main; "
        "main(sys.argv[1:])"
    )
    for arguments, expected in (
        (["--help"], "export"),
        (["check", CUSTOMERS], "is a valid policy"),
    ):
        done = subprocess.run(
            [sys.executable, "-c", script, *arguments], capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        assert expected in done.stdout

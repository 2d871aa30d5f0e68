import json
import sys

import pytest

from matching.demo.customers import generate_customers
from matching.engine.jars import jar_paths
from tests.processes import ROOT, delta_rows, finish

SUBMIT = ROOT / "spark-submit.sh"
POLICY = ROOT / "benchmarks" / "customers.yaml"

# Stands where spark-submit would, and tells what it was given.
RECORDER = f"""#!{sys.executable}
import json, sys, tarfile
words = sys.argv[1:]
conf = dict(value.split("=", 1) for flag, value in zip(words, words[1:]) if flag == "--conf")
archives = [entry.split("#") for entry in conf.get("spark.archives", "").split(",") if entry]
files = {{name: tarfile.open(path).getnames() for path, name in archives}}
print(json.dumps({{"words": words, "conf": conf, "files": files}}))
"""


@pytest.fixture
def spark_home(tmp_path):
    import pyspark

    jar_paths(pyspark.__version__)  # This Spark has no Ivy to fetch them with.
    home = tmp_path / "spark"
    for folder in ("bin", "jars", "conf"):
        (home / folder).mkdir(parents=True)
    (home / "jars" / f"spark-core_2.13-{pyspark.__version__}.jar").touch()
    (home / "bin" / "spark-submit").write_text(RECORDER)
    (home / "bin" / "spark-submit").chmod(0o755)
    return home


def submitted(spark_home, *arguments):
    done = finish(SUBMIT, *arguments, SPARK_HOME=spark_home, MATCHLAKE_PYTHON=sys.executable)
    return json.loads(done.stdout)


def test_the_job_runs_and_a_plain_delta_client_reads_its_result(tmp_path):
    customers = generate_customers(200)
    customers.to_csv(tmp_path / "my customers.csv", index=False)
    done = finish(
        *(SUBMIT, POLICY, "--input", "my customers.csv", "--store", "store", "--job", "nightly"),
        *("--master", "local[2]", "--driver-java-options=-XX:TieredStopAtLevel=1"),
        *("--conf", "spark.sql.shuffle.partitions=2"),
        cwd=tmp_path,
        MATCHLAKE_PYTHON=sys.executable,
        MATCHLAKE_ENGINE=None,  # The suite's own choice is the embedded engine.
    )
    keys = {row["record_id"]: row["match_key"] for row in delta_rows(tmp_path / "store/match_keys")}
    found = customers.groupby(customers.record_id.map(keys)).record_id.agg(frozenset)
    assert set(found) == set(customers.groupby("entity_id").record_id.agg(frozenset))
    outcome = json.loads(done.stdout.splitlines()[-1])
    assert (outcome["status"], outcome["engine"]) == ("published", "spark")
    assert {path.name for path in tmp_path.iterdir()} == {"my customers.csv", "store"}


def test_a_clusters_own_settings_and_delta_are_kept(spark_home):
    (spark_home / "jars" / "delta-spark_2.13-4.0.0.jar").touch()
    (spark_home / "conf" / "spark-defaults.conf").write_text(
        "spark.sql.extensions org.Other\nspark.sql.session.timeZone=CET\nspark.jars own.jar\n"
    )
    conf = submitted(spark_home, POLICY, "--conf", "spark.a=b=c")["conf"]
    assert conf["spark.sql.extensions"] == "org.Other,io.delta.sql.DeltaSparkSessionExtension"
    assert "spark.sql.session.timeZone" not in conf
    assert conf["spark.a"] == "b=c"
    names = [jar.rpartition("/")[2].split("-")[0] for jar in conf["spark.jars"].split(",")]
    assert names == ["own.jar", "graphframes", "graphframes", "postgresql"]


def test_a_driver_on_the_cluster_gets_the_policy_and_what_it_names(spark_home, tmp_path):
    (tmp_path / "words").mkdir()
    for name in ("words/names.csv", "words/other.csv", "mine.py", "customers.csv"):
        (tmp_path / name).touch()
    policy = tmp_path / "policy.yaml"
    policy.write_text("compare: [{thesaurus: words/names.csv}, {using: 'mine:similar'}]")
    sent = submitted(
        spark_home, "--master", "yarn", "--deploy-mode", "cluster", policy, "--changes"
    )
    assert sent["words"][-2:] == ["matchlake-policy/policy.yaml", "--changes"]
    assert sent["files"]["matchlake-policy"] == ["mine.py", "policy.yaml", "words/names.csv"]
    assert "matching/engine/session.py" in sent["files"]["matchlake-library"]
    packages = {name.split("/")[0] for name in sent["files"]["matchlake-packages"]}
    assert {"rapidfuzz", "pydantic_core", "graphframes"} <= packages
    assert not {"pyspark", "pytest"} & packages

"""What spark-submit is told, and what a scheduler hears back. No cluster is involved: a script
stands where spark-submit would, and prints a log in the form that Spark's own has."""

import json
import signal
import sys
from importlib import import_module
from pathlib import Path

import pytest

from matching.engine import jars
from matching.errors import MatchlakeError
from tests.processes import ROOT

YARN = ("--master", "yarn", "--deploy-mode", "cluster")
UPLOAD = ("--conf", "spark.kubernetes.file.upload.path=file:///uploads")
KUBERNETES = ("--master", "k8s://127.0.0.1:1", "--deploy-mode", "cluster")
DATABASE = ("--input", "jdbc:postgresql://127.0.0.1:1/crm")

LAUNCHER = f"""#!{sys.executable}
import json, pathlib, sys, tarfile
home, words = pathlib.Path(__file__).parents[1], sys.argv[1:]
conf = dict(value.split("=", 1) for flag, value in zip(words, words[1:]) if flag == "--conf")
files = {{}}
for path, _, name in (one.partition("#") for one in conf.get("spark.archives", "").split(",")):
    if name == "matchlake-passwords":
        tar = tarfile.open(path)
        files = {{f"{{name}}/{{one.name}}": tar.extractfile(one).read().decode() for one in tar}}
(home / "told.json").write_text(json.dumps({{"conf": conf, "files": files, "words": words}}))
log, status = json.loads((home / "ending.json").read_text())
print(log, file=sys.stderr)
sys.exit(status)
"""


@pytest.fixture
def submit(tmp_path, monkeypatch):
    home = tmp_path / "spark"
    for folder in ("bin", "jars", "conf"):
        (home / folder).mkdir(parents=True)
    (home / "bin" / "spark-submit").write_text(LAUNCHER)
    (home / "bin" / "spark-submit").chmod(0o755)
    monkeypatch.setenv("SPARK_HOME", str(home))
    monkeypatch.delenv("SPARK_CONF_DIR", raising=False)
    monkeypatch.syspath_prepend(ROOT / "deploy")
    # These are slow to make, and are tested with the packaging.
    for archive in ("library_archive", "packages_archive"):
        monkeypatch.setattr(f"submission.{archive}", lambda *_: tmp_path / "archive.tar.gz")
    monkeypatch.setattr(jars, "fetch_jar", lambda name, _: Path(f"{name.split(':')[1]}.jar"))
    (home / "jars" / "graphframes.jar").touch()
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*arguments, spark="4.1.4", defaults="", log="", status=0):
        (home / "jars" / f"spark-core_2.13-{spark}.jar").touch()
        (home / "conf" / "spark-defaults.conf").write_text(defaults)
        (home / "ending.json").write_text(json.dumps([log, status]))
        ended = import_module("submit").submit(list(arguments), tmp_path)
        return json.loads((home / "told.json").read_text()) | {"status": ended}

    return run


def pod_report(phase, **exit_codes):
    containers = "".join(
        f"\t container name: {name}\n\t container state: terminated\n\t exit code: {code}\n"
        for name, code in exit_codes.items()
    )
    return (
        f"Application status for spark-1 (phase: {phase})\nContainer final statuses:\n{containers}"
    )


@pytest.mark.parametrize(
    ("log", "status"),
    [
        (pod_report("Succeeded", **{"spark-kubernetes-driver": 0}), 0),
        (pod_report("Failed", **{"spark-kubernetes-driver": 4, "proxy": 0}), 4),
        (pod_report("Failed"), 1),
        (pod_report("Running"), 1),
        ("", 1),
    ],
)
def test_a_driver_on_kubernetes_gives_its_own_status(submit, log, status):
    assert submit(*KUBERNETES, *UPLOAD, log=log)["status"] == status


def test_kubernetes_needs_a_folder_for_uploads(submit):
    with pytest.raises(MatchlakeError, match=r"file\.upload\.path"):
        submit(*KUBERNETES)


def test_yarn_tries_once_waits_and_gives_the_drivers_status(submit):
    defaults = "spark.yarn.maxAppAttempts 2\nspark.yarn.submit.waitAppCompletion false"
    log = "\t diagnostics: User application exited with status 5"
    told = submit(*YARN, defaults=defaults, log=log, status=1)
    assert told["conf"]["spark.yarn.maxAppAttempts"] == "1"
    assert told["conf"]["spark.yarn.submit.waitAppCompletion"] == "true"
    assert told["status"] == 5
    assert submit(*YARN, log="Application killed by user.", status=1)["status"] == 1
    assert submit(*YARN)["status"] == 0


def test_passwords_reach_a_driver_on_yarn_as_files(submit, monkeypatch):
    monkeypatch.setenv("MATCHLAKE_JDBC_PASSWORD", "first-secret")
    monkeypatch.setenv("BILLING", "second-secret")
    told = submit(*YARN, *DATABASE, "--read", "billing.password_env=BILLING")
    for name, password in (("MATCHLAKE_JDBC_PASSWORD", "first"), ("BILLING", "second")):
        path = told["conf"][f"spark.yarn.appMasterEnv.{name}_FILE"]
        assert told["files"][path] == f"{password}-secret"
    assert "-secret" not in " ".join(told["words"])
    assert not submit(*YARN, "--input", "customers.csv")["files"]


def test_a_password_on_kubernetes_must_be_a_secret(submit, monkeypatch):
    monkeypatch.setenv("MATCHLAKE_JDBC_PASSWORD", "first-secret")
    setting = "spark.kubernetes.driver.secretKeyRef.MATCHLAKE_JDBC_PASSWORD"
    with pytest.raises(MatchlakeError, match=setting):
        submit(*KUBERNETES, *UPLOAD, *DATABASE)
    assert not submit(*KUBERNETES, *UPLOAD, *DATABASE, "--conf", f"{setting}=crm:key")["files"]


def test_an_early_spark_3_5_needs_a_delta_of_its_own(submit):
    with pytest.raises(MatchlakeError, match=r"3\.5\.3 or later"):
        submit(spark="3.5.2-amzn-1")
    own = "io.delta:delta-spark_2.12:3.2.0"
    conf = submit("--packages", own, spark="3.5.2-amzn-1")["conf"]
    assert (conf["spark.jars"], conf["spark.jars.packages"]) == ("postgresql.jar", own)


def test_a_later_spark_3_5_gets_delta(submit):
    assert "delta-spark_2.12.jar" in submit(spark="3.5.10")["conf"]["spark.jars"]

"""Matchlake as its users install it: in a new environment, far from the checkout."""

import csv
import json
import re
import shutil
import sys
import venv
import zipfile
from importlib.metadata import distributions
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest
from packaging.requirements import Requirement

from tests.processes import ROOT, finish, running, wait_until


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files that git knows, as they are now, in a repository of their own."""
    copy = tmp_path_factory.mktemp("repository")
    for name in finish("git", "ls-files", "-z", cwd=ROOT).stdout.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, copy / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@mail.example"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        finish(*git, *step, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    finish(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, repository)
    (built,) = folder.iterdir()
    return built


@pytest.fixture
def programs(tmp_path):
    venv.create(tmp_path / "environment", with_pip=True, symlinks=True)
    yield tmp_path / "environment" / "bin"
    shutil.rmtree(tmp_path / "environment")


def test_the_wheel_holds_the_whole_package_and_nothing_else(repository, wheel):
    tracked = finish("git", "ls-files", "matching", cwd=repository).stdout.splitlines()
    packed = [name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name]
    assert sorted(packed) == sorted(tracked)


def test_a_clusters_own_spark_is_left_alone(wheel, programs):
    """From nothing, pip would install no Spark; so it has none to replace."""
    plan = finish(programs / "pip", "install", "--dry-run", wheel).stdout.splitlines()
    (installs,) = (line.lower() for line in plan if line.startswith("Would install"))
    assert "rapidfuzz" in installs
    assert not any(name in installs for name in ("spark", "py4j", "delta", "graphframes"))


def test_every_requirement_has_a_release_for_the_oldest_python(wheel):
    (about,) = distributions(path=[str(wheel)])
    oldest = about.metadata["Requires-Python"].removeprefix(">=")
    assert f"Python {oldest} or later" in (ROOT / "README.md").read_text()
    pip = [sys.executable, "-m", "pip", "install", "--dry-run", "--ignore-installed"]
    as_oldest = ["--python-version", oldest, "--only-binary", ":all:", "--target", "unused"]
    # pip resolves for another Python only among wheels, and Spark comes as source alone.
    wanted = [
        line.partition(";")[0]
        for line in about.requires
        if Requirement(line).name not in ("pyspark", "pyspark-client")
        and not re.search("extra == .(dev|spark35)", line)
    ]
    installs = finish(*pip, *as_oldest, *wanted).stdout.rpartition("Would install")[2]
    assert "uvicorn" in installs and "deltalake" in installs


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_with_no_java_the_commands_and_the_workbench_work(
    route, repository, wheel, programs, tmp_path
):
    from_git = f"matchlake[embedded] @ git+file://localhost{repository}"
    finish(programs / "pip", "install", from_git if route == "git" else f"{wheel}[embedded]")
    laptop = dict.fromkeys(("MATCHLAKE_ENGINE", "MATCHLAKE_SPARK_CONF", "JAVA_HOME"))
    laptop["PATH"] = programs
    demo = tmp_path / "matchlake-demo"

    def matchlake(*arguments, cwd=demo):
        return finish(programs / "matchlake", *arguments, cwd=cwd, **laptop).stdout

    assert "F1" in matchlake("demo", "--records", 500, cwd=tmp_path)
    matchlake("init", "--input", "customers.csv", "--id", "record_id", "--out", "own.yaml")
    assert "embedded" in matchlake("run", "own.yaml", "--input", "customers.csv", "--store", "own")
    keys = list(csv.DictReader(matchlake("export", "own", "match_keys").splitlines()))
    one, other = [row["record_id"] for row in keys if row["cluster_size"] == "1"][:2]
    assert one in matchlake("explain", "own", one, other)
    matchlake("merge", "own", one, other)
    assert "1 merged" in matchlake("run", "--store", "own")
    assert "F1" in matchlake("evaluate", "own", "--truth", "truth.csv")
    matchlake("report", "own", "--out", "report.html")
    assert "<style" in (demo / "report.html").read_text()

    log = tmp_path / "workbench.log"
    arguments = [programs / "matchlake", "workbench", "store", "--policy", "policy.yaml"]
    with running(*arguments, log=log, cwd=demo, **laptop) as workbench:
        wait_until(lambda: "?token=" in log.read_text(), workbench, log)
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        with browser.open(re.search(r"http://127\.0\.0\.1:\S+", log.read_text())[0]) as page:
            assert b"Matchlake" in page.read()
        with browser.open(f"{page.url}api/draft") as draft:
            assert json.load(draft)["data"]["rules"]


def test_with_spark_alone_the_demo_runs_from_copied_jars(wheel, programs, tmp_path):
    finish(programs / "pip", "install", "--no-compile", f"{wheel}[spark]")
    # As on a machine with no network: the JARs were copied there, and no repository answers.
    (tmp_path / "jars").mkdir()
    for jar in finish(programs / "python", "-m", "matching.jars", cwd=tmp_path).stdout.splitlines():
        shutil.copy(jar, tmp_path / "jars")
    offline = {
        "MATCHLAKE_ENGINE": None,
        "MATCHLAKE_JARS": tmp_path / "jars",
        "MATCHLAKE_MAVEN_REPOSITORY": (tmp_path / "nothing").as_uri(),
    }
    said = finish(programs / "matchlake", "demo", "--records", 500, cwd=tmp_path, **offline).stdout
    assert "on Spark" in said and "F1" in said

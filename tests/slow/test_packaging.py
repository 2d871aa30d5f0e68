"""Matchlake as its users install it: in a new environment, far from the checkout."""

import json
import re
import shutil
import sys
import venv
import zipfile
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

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


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installation_runs_demo_report_and_workbench(
    route, repository, wheel, programs, tmp_path
):
    source = [f"matchlake[spark] @ git+file://localhost{repository}"]
    if route == "wheel":
        finish(programs / "pip", "wheel", "--wheel-dir", tmp_path / "wheels", f"{wheel}[spark]")
        source = ["--no-index", "--find-links", tmp_path / "wheels", "matchlake[spark]"]
    finish(programs / "pip", "install", "--no-compile", *source)
    matchlake, home = programs / "matchlake", tmp_path / "home"
    home.mkdir()

    # As on a machine with no network: the JARs were copied there, and no repository answers.
    (tmp_path / "jars").mkdir()
    for jar in finish(programs / "python", "-m", "matching.jars", cwd=home).stdout.splitlines():
        shutil.copy(jar, tmp_path / "jars")
    offline = {
        "MATCHLAKE_JARS": tmp_path / "jars",
        "MATCHLAKE_MAVEN_REPOSITORY": (tmp_path / "nothing").as_uri(),
    }
    assert "F1" in finish(matchlake, "demo", "--records", 500, cwd=home, **offline).stdout

    demo = home / "matchlake-demo"
    finish(matchlake, "report", demo / "store", "--out", "report.html", cwd=home, **offline)
    assert "<style" in (home / "report.html").read_text()

    log = tmp_path / "workbench.log"
    arguments = [demo / "store", "--policy", demo / "policy.yaml"]
    with running(matchlake, "workbench", *arguments, log=log, cwd=home, **offline) as workbench:
        wait_until(lambda: "?token=" in log.read_text(), workbench, log)
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        with browser.open(re.search(r"http://127\.0\.0\.1:\S+", log.read_text())[0]) as page:
            assert b"Matchlake" in page.read()
        with browser.open(f"{page.url}api/draft") as draft:
            assert json.load(draft)["data"]["rules"]

"""A program that follows the last release's manual keeps working: its examples still run."""

import re
import shutil
import zipfile
from pathlib import Path

import pytest

import matching
from tests.policy import test_policy_docs as policy_docs
from tests.stores import command, read
from tests.test_manual import COMMANDS, ROOT, blocks, check_options, commands_in

MANUAL = zipfile.Path(Path(__file__).with_name("release") / "manual.zip")
PAGES = [MANUAL / name for name in MANUAL.root.namelist() if name.endswith(".md")]
POLICY_PAGES = [page for page in PAGES if re.search("policy|outputs|coming-from", page.at)]
# The examples that give another result on purpose, each with the words that announce it.
ANNOUNCED = {"clusters-1": "a record that fits two clusters equally well now joins neither"}


def examples_since_changed():
    """Those that today's manual has as well are run there."""
    today = [one.values for one in policy_docs.examples()]
    released = policy_docs.examples(POLICY_PAGES)
    return [one for one in released if one.values not in today and one.id not in ANNOUNCED]


def test_the_changelog_announces_each_result_that_changed():
    changelog = (ROOT / "CHANGELOG.md").read_text()
    assert [words for words in ANNOUNCED.values() if words not in changelog] == []


@pytest.mark.parametrize(("fragment", "modules", "tables"), examples_since_changed())
def test_a_policy_gives_what_the_manual_showed(request, tmp_path, fragment, modules, tables):
    policy_docs.test_an_example(request, tmp_path, fragment, modules, tables)


@pytest.mark.long
def test_its_first_steps_and_its_python_run(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("demo", "--records", 500) == 0
    for file in Path("matchlake-demo").glob("*.csv"):
        shutil.copy(file, ".")
    for page in ("first-steps", "learning"):
        for arguments in commands_in(MANUAL / f"docs/{page}.md"):
            assert command(*arguments) == 0
    (example,) = blocks(MANUAL / "docs/python.md", "python")
    exec(example.replace("customers.csv", str(Path.cwd() / "customers.csv")), {"spark": spark})
    assert [row["action"] for row in read("lake", "decisions")] == ["unmerge"]


def test_every_command_option_and_name_that_it_shows_exists():
    for page in PAGES:
        check_options(page)
    commands = (MANUAL / "docs/commands.md").read_text()
    options = {name for one in COMMANDS.values() for own in one.params for name in own.opts}
    assert set(re.findall(r"^\| `([a-z]+)", commands, re.MULTILINE)) <= set(COMMANDS)
    assert set(re.findall(r"--[a-z][a-z-]*", commands)) <= options | {"--help", "--version"}
    text = "".join(page.read_text() for page in PAGES)
    assert set(re.findall(r"\bmatching\.(\w+)\(", text)) <= set(matching.__all__)
    assert set(re.findall(r"\bstore\.(\w+)\(", text)) <= set(dir(matching.Store))

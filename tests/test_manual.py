"""The manual's examples run, and it names what exists."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command

import matching
from matching.cli.app import app
from matching.evaluation.grading import pairwise_accuracy
from tests.stores import command, keys_in, read

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
COMMANDS = get_command(app).commands


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands_in(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("matchlake ")]


@pytest.mark.long
def test_the_demo_and_the_first_steps(spark, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert command("demo", "--records", 800) == 0
    assert float(re.search(r"pairwise .* ([\d.]+)\s*\n", capsys.readouterr().out)[1]) > 0.95

    learned = Path("matchlake-demo/policy.yaml").read_text()
    for file in Path("matchlake-demo").glob("*.csv"):
        shutil.copy(file, ".")
    Path("policy.yaml").write_text("# someone's work")
    steps = commands_in(ROOT / "docs/first-steps.md")
    assert all(line in steps for line in commands_in(ROOT / "README.md"))
    for arguments in steps:
        assert command(*arguments) == 0
    assert Path("systems.yaml").read_text() == learned
    assert Path("policy.yaml.1.bak").read_text() == "# someone's work"
    assert all(Path(name).stat().st_size for name in ("golden.xlsx", "clusters.csv", "report.html"))

    *again, evaluation = commands_in(ROOT / "docs/learning.md")
    assert all(line in steps or line[0] == "evaluate" for line in again)
    capsys.readouterr()
    assert command(*evaluation) == 0
    truth, keys = pd.read_csv("truth.csv").set_index("record_id"), pd.Series(keys_in("store"))
    expected = pairwise_accuracy(keys.values, truth.entity_id[keys.index].values)
    assert json.loads(capsys.readouterr().out)["pairwise"] == vars(expected)

    (example,) = blocks(ROOT / "docs/python.md", "python")
    # The JVM has a working folder of its own.
    exec(example.replace("customers.csv", str(Path.cwd() / "customers.csv")), {"spark": spark})
    assert [row["action"] for row in read("lake", "decisions")] == ["unmerge"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_options_exist(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]
    check_options(page)


def check_options(page):
    for name, *words in commands_in(page):
        found = COMMANDS[name].commands[words[0]] if name == "import" else COMMANDS[name]
        known = {option for parameter in found.params for option in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= known


def test_every_command_and_public_name_is_in_the_manual():
    commands, python = ((ROOT / "docs" / page).read_text() for page in ("commands.md", "python.md"))
    assert [name for name in COMMANDS if f"| `{name}" not in commands] == []
    methods = [name for name in dir(matching.Store) if not name.startswith("_")]
    assert [name for name in (*matching.__all__, *methods) if f"`{name}" not in python] == []

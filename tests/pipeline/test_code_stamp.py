"""An upgrade that changes a standard value or a score reaches the records that are stored."""

import ast
import json
import re
import shutil
import subprocess
import sys
from importlib.metadata import packages_distributions
from itertools import chain
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name

import matching
from matching import code_stamp
from matching.code_stamp import CLUSTERING, LIBRARIES, PREPARING, SCORING

PACKAGE = Path(matching.__file__).parent
# These carry and compute values, but know no words and no measure of likeness.
PLUMBING = {"numpy", "pandas", "pyarrow", "pyspark", "scipy", "ruamel-yaml", "pydantic"}
PLUMBING |= {"pydantic-core", "typing-extensions", "psutil", "filelock", "platformdirs", "py4j"}
PLUMBING |= {"pysail", "deltalake", "sqlglot", "python-calamine", "openpyxl", "packaging"}

STANDARDIZE = """
import json
from matching.fields.values import Field, standard_values
from matching.code_stamp import code_stamps
print(json.dumps([standard_values(Field("f", "text"), ("Ann & Bo",)), code_stamps()]))
"""


def sources_of(step):
    stamped = code_stamp.files_in(PACKAGE)
    own = [file for path, file in stamped if code_stamp.step_of(path) == step]
    return [file for file in own if file.suffix == ".py"]


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def standardized_by(package_folder):
    done = subprocess.run(
        [sys.executable, "-c", STANDARDIZE], cwd=package_folder, capture_output=True, check=True
    )
    return json.loads(done.stdout)


@pytest.mark.long
def test_the_stamp_changes_with_a_standard_value_but_not_with_the_place(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "matching")
    values, stamps = standardized_by(tmp_path)
    assert stamps == code_stamp.code_stamps()

    file = copy / "fields" / "standardizers.py"
    file.write_text(file.read_text().replace('"""', '"""Reworded. ', 1) + "\n# A remark.\n")
    assert standardized_by(tmp_path) == [values, stamps]

    file.write_bytes(file.read_bytes().replace(b'" and "', b'" plus "'))
    new_values, new_stamps = standardized_by(tmp_path)
    assert new_values != values
    assert not set(new_stamps.values()) & set(stamps.values())


@pytest.mark.parametrize(
    ("library", "outdated"),
    [("nicknames", {PREPARING, SCORING, CLUSTERING}), ("rapidfuzz", {SCORING, CLUSTERING})],
)
def test_a_new_library_outdates_its_step_and_the_later_ones(monkeypatch, library, outdated):
    installed = code_stamp.metadata.version
    monkeypatch.setattr(
        code_stamp.metadata, "version", lambda name: "99" if name == library else installed(name)
    )
    upgraded = code_stamp.code_stamps.__wrapped__()
    monkeypatch.undo()
    assert code_stamp.outdated_steps(upgraded) == outdated


def test_every_library_that_prepares_or_scores_is_stamped():
    providers, stamped = packages_distributions(), set(PLUMBING)
    for step in (PREPARING, SCORING):
        stamped |= set(LIBRARIES[step])
        modules = {name.partition(".")[0] for file in sources_of(step) for name in imports_of(file)}
        outside = modules - set(sys.stdlib_module_names) - {"matching"}
        lacking = {
            module
            for module in outside
            if not stamped & set(map(canonicalize_name, providers[module]))
        }
        assert not lacking, "Add each one's distribution to LIBRARIES in code_stamp.py."


def code_of(source):
    """Its syntax tree, without docstrings."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
    return tree


def test_only_comments_and_docstrings_are_left_out_of_a_stamp():
    for file in (file for step in LIBRARIES for file in sources_of(step)):
        source = file.read_text(encoding="utf-8")
        kept = re.sub(r"\s", "", code_stamp.without_comments(source))
        for node in ast.walk(code_of(source)):
            if isinstance(node, ast.Name):
                assert node.id in kept, file
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                assert all(word in kept for word in re.findall(r"(?<= )[a-z]+", node.value)), file
        assert re.sub(r"\s", "", ast.get_docstring(ast.parse(source)) or "?!") not in kept


def test_a_layer_under_the_pipeline_is_stamped_unless_it_only_stores_or_measures():
    layers = re.search(r"layers = \[(.*?)\]", (PACKAGE.parent / "pyproject.toml").read_text(), re.S)
    names = re.findall(r"\w+", layers[1])
    stamped = {path.split("/")[0].removesuffix(".py") for path, _ in code_stamp.files_in(PACKAGE)}
    assert set(names[names.index("pipeline") :]) - stamped == {"store", "checks"}
    places = [*code_stamp.WITHOUT_EFFECT, *chain(*code_stamp.LATER_STEPS.values())]
    assert [place for place in places if not (PACKAGE / place).exists()] == []

"""Fits a document to the model, working round each mistake so that the others are found too."""

from copy import deepcopy
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache, reduce
from operator import getitem
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from matching.errors import suggest
from matching.policy.document import Path, Problem
from matching.policy.model import Settings

_ATTEMPTS = 8
_EXPECTED = {
    "float_parsing": "a number",
    "float_type": "a number",
    "finite_number": "a number",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "string_type": "a text",
    "string_unicode": "valid Unicode",
    "tuple_type": "a list, such as [a, b]",
    "dict_type": "a mapping, such as {key: value}",
    "model_type": "a mapping, such as {key: value}",
}
_STAND_INS: dict[Path, Any] = {
    ("version",): "1",
    ("record",): {"id": "id"},
    ("sources",): {"?": {}},
    ("sources", "*"): {"updated_at": "?"},
    ("fields",): {"?": {}},
    ("fields", "*"): {},
    ("rules",): {"?": {}},
    ("rules", "*"): {"compare": [{"field": "?"}], "thresholds": [{"at": 0, "action": "merge"}]},
    ("passes",): {"?": {}},
    ("passes", "*"): {"window": ["?"]},
}


@cache
def json_schema() -> dict[str, Any]:
    """The policy's JSON Schema, for editors."""
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema"
    } | Settings.model_json_schema()


@dataclass
class FittedDocument:
    """`doubtful` sections lost a bad value; `replaced` ones are too broken to check further."""

    settings: Settings | None = None
    problems: list[Problem] = field(default_factory=list)
    doubtful: list[Path] = field(default_factory=list)
    replaced: list[Path] = field(default_factory=list)

    def is_real(self, problem: Problem) -> bool:
        """False where a problem may only follow from the way round another."""
        return not _is_within(problem.path, self.replaced) and (
            problem.certain or not _is_within(problem.path, self.doubtful)
        )


def fit(data: Any) -> FittedDocument:
    data, found = deepcopy(data), FittedDocument()
    for _ in range(_ATTEMPTS):
        try:
            found.settings = Settings.model_validate(data)
            break
        except ValidationError as failure:
            errors = _without_echoes(failure.errors())
        found.problems += filter(found.is_real, map(_problem, errors))
        if not isinstance(data, dict):
            break
        for error in sorted(errors, key=lambda error: error["type"] != "extra_forbidden"):
            _work_round(data, error, found)
    return found


def _work_round(data: dict[str, Any], error: ErrorDetails, found: FittedDocument) -> None:
    path = error["loc"][:-1] if _is_blank_option(error) else error["loc"]
    section = path[:2] if len(path) > 1 and (path[0], "*") in _STAND_INS else path[:1]
    holder = _mapping_at(data, path[:-1])
    if _is_within(path, found.replaced):
        return
    if error["type"] == "extra_forbidden":
        value = holder.pop(path[-1], None)
        if nearest := _nearest_key(path):
            holder.setdefault(nearest, value)
    elif path != section and path[-1] in holder:
        del holder[path[-1]]
        found.doubtful.append(section)
    else:
        found.replaced.append(_replace_section(data, section))


def _mapping_at(data: Any, path: Path) -> dict[Any, Any]:
    """An empty one where the document has a shorthand, or nothing."""
    try:
        found = reduce(getitem, path, data)
    except (LookupError, TypeError):
        return {}
    return found if isinstance(found, dict) else {}


def _is_within(path: Path, sections: list[Path]) -> bool:
    return any(path[: len(section)] == section for section in sections)


def _without_echoes(errors: list[ErrorDetails]) -> list[ErrorDetails]:
    """Drops "too short" where the only item was bad, and "missing" where a key was misspelt."""
    return [
        error
        for error in errors
        if not (error["type"] == "too_short" and error["input"])
        and not _was_misspelt(error, errors)
        and not (_is_blank_option(error) and error["type"] != "literal_error")
    ]


def _is_blank_option(error: ErrorDetails) -> bool:
    return len(error["loc"]) > 5 and error["loc"][-2] in ("one_blank", "both_blank")


def _was_misspelt(error: ErrorDetails, errors: list[ErrorDetails]) -> bool:
    extras = [other["loc"] for other in errors if other["type"] == "extra_forbidden"]
    meant = [(*path[:-1], _nearest_key(path)) for path in extras]
    return error["type"] == "missing" and error["loc"] in meant


def _problem(error: ErrorDetails) -> Problem:
    path, kind = error["loc"], error["type"]
    if _is_blank_option(error):
        return Problem(path[:-1], f'`{path[-2]}` must be a similarity from 0 to 1, or "skip".')
    if path[-1:] == ("[key]",):
        return Problem(path[:-1], "a name must be a text that is not empty.")
    key = next((step for step in reversed(path) if isinstance(step, str)), "the policy")
    if kind == "extra_forbidden":
        return Problem(path, f'unknown key "{key}". {suggest(key, _keys_at(path[:-1]))}')
    if kind == "missing":
        return Problem(path, f"`{key}` is missing.")
    if kind in ("too_short", "string_too_short"):
        return Problem(path, f"`{key}` is empty.")
    expected = _EXPECTED.get(kind) or error["msg"].removeprefix("Input should be ")
    shown = isinstance(error["input"], str) and error["input"].isprintable()
    found = f', not "{error["input"][:40]}"' if shown else ""
    return Problem(path, f"`{key}` must be {expected}{found}.")


def _nearest_key(path: Path) -> str | None:
    return next(iter(get_close_matches(str(path[-1]), _keys_at(path[:-1]), n=1)), None)


def _keys_at(path: Path) -> list[str]:
    node = _definition(json_schema())
    for step in path:
        inner = node.get("properties", {}).get(step) or node.get("items")
        node = _definition(inner or node["additionalProperties"])
    return list(node["properties"])


def _definition(node: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in node:
        return _definition(json_schema()["$defs"][node["$ref"].rpartition("/")[2]])
    return _definition(node["anyOf"][0]) if "anyOf" in node else node


def _replace_section(data: dict[str, Any], path: Path) -> Path:
    """Puts a valid stand-in in place of the field, rule, pass or section that holds a mistake."""
    if len(path) > 1 and path[1] and path[1] in data[str(path[0])]:
        data[str(path[0])][path[1]] = deepcopy(_STAND_INS[path[0], "*"])
        return path
    if path[:1] in _STAND_INS:
        data[str(path[0])] = deepcopy(_STAND_INS[path[:1]])
    else:
        data.pop(str(path[0]), None)
    return path[:1]

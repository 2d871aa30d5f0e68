"""Fits a document to the model, working round each mistake so that the others are found too."""

from copy import deepcopy
from difflib import get_close_matches
from functools import cache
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
    "tuple_type": "a list, such as [a, b]",
    "dict_type": "a mapping, such as {key: value}",
    "model_type": "a mapping, such as {key: value}",
}
_STAND_INS: dict[Path, Any] = {
    ("version",): "1",
    ("record",): {"id": "id"},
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


def fit(data: Any) -> tuple[Settings | None, list[Problem], list[Path]]:
    """The settings, the mistakes of form, and the sections too broken to check further."""
    data, problems = deepcopy(data), []
    broken: list[Path] = []
    for _ in range(_ATTEMPTS):
        try:
            return Settings.model_validate(data), problems, broken
        except ValidationError as failure:
            errors = _without_echoes(failure.errors())
        problems += [_problem(one) for one in errors if not is_within(one["loc"], broken)]
        if not isinstance(data, dict):
            break
        for error in errors:
            if error["type"] == "extra_forbidden":
                _mend_key(data, error["loc"])
        for error in errors:
            if error["type"] != "extra_forbidden" and not _was_misspelt(error, errors):
                broken.append(_replace_section(data, error["loc"]))
    return None, problems, broken


def is_within(path: Path, sections: list[Path]) -> bool:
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
    key = next((step for step in reversed(path) if isinstance(step, str)), "the policy")
    if kind == "extra_forbidden":
        return Problem(path, f'unknown key "{key}". {suggest(key, _keys_at(path[:-1]))}')
    if kind == "missing":
        return Problem(path, f"`{key}` is missing.")
    if kind in ("too_short", "string_too_short"):
        return Problem(path, f"`{key}` is empty.")
    expected = _EXPECTED.get(kind) or error["msg"].removeprefix("Input should be ")
    found = f', not "{error["input"][:40]}"' if isinstance(error["input"], str) else ""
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


def _mend_key(data: Any, path: Path) -> None:
    for step in path[:-1]:
        data = data[step]
    value = data.pop(path[-1])
    if nearest := _nearest_key(path):
        data.setdefault(nearest, value)


def _replace_section(data: dict[str, Any], path: Path) -> Path:
    """Puts a valid stand-in in place of the field, rule, pass or section that holds a mistake."""
    if len(path) > 1 and (path[0], "*") in _STAND_INS:
        data[str(path[0])][path[1]] = deepcopy(_STAND_INS[path[0], "*"])
        return path[:2]
    if path[:1] in _STAND_INS:
        data[str(path[0])] = deepcopy(_STAND_INS[path[:1]])
    else:
        data.pop(str(path[0]), None)
    return path[:1]

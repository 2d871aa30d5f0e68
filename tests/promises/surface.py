"""Matchlake's public surface as a list of facts, one to a line. To record that of a release:

    PYTHONPATH=RELEASE python CHECKOUT/tests/promises/surface.py

Classes are named by the way that a program reaches them, as their own names are not public.
The columns of tables are recorded with the release's store.
"""

import ast
import dataclasses
import inspect
import io
import json
import typing
from contextlib import redirect_stdout, suppress
from pathlib import Path

import typer

import matching
from matching.cli.app import app, main

RECORDED = Path(__file__).parent / "release" / "surface.txt"
# Of these facts a later version may have fewer, but not more.
REQUIRES = " requires "
# The manual names these members of a policy. The others are its workings.
_OF_A_POLICY = ("text", "warnings", "fingerprint")


def surface():
    return {*_python(), *_command("matchlake", typer.main.get_command(app)), *_policy()}


def _python():
    for name in matching.__all__:
        value = getattr(matching, name)
        yield f"python {name}"
        if inspect.isfunction(value):
            yield from _function(name, value, ())
        elif inspect.isclass(value) and issubclass(value, Exception):
            yield f"python {name} has exit status {value.exit_status}"
            yield from (f"python {name} is a {base.__name__}" for base in value.__mro__[1:-1])
        elif inspect.isclass(value):
            yield from _members(name, value, ())


def _function(path, function, within):
    parameters = inspect.signature(function).parameters.values()
    for position, one in enumerate(one for one in parameters if one.name != "self"):
        if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            yield f"python {path}() takes {one.kind.description} arguments"
            continue
        yield f"python {path}() takes {one.name}"
        if one.kind != one.KEYWORD_ONLY:
            yield f"python {path}() takes {one.name} at position {position}"
        if one.default is one.empty:
            yield f"python {path}(){REQUIRES}{one.name}"
        else:
            yield f"python {path}() has the default {one.name}={one.default!r}"
    yield from _value(f"{path}()", _returned(function), within)


def _returned(function):
    function = inspect.unwrap(function)
    hint = function.__annotations__.get("return")
    return eval(hint, _names_for_types(function)) if isinstance(hint, str) else hint


def _names_for_types(function):
    """The names of its module, with those that are imported only for the type checker."""
    names = dict(function.__globals__)
    for statement in ast.parse(inspect.getsource(inspect.getmodule(function))).body:
        if isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING":
            exec("\n".join(map(ast.unparse, statement.body)), names)
    return names


def _value(path, hint, within):
    """The members of the project's classes in a type, also inside a list, dict or union."""
    for inner in typing.get_args(hint):
        yield from _value(path, inner, within)
    if inspect.isclass(hint) and hint.__module__.startswith("matching.") and hint not in within:
        if any(hint is getattr(matching, name) for name in matching.__all__):
            yield f"python {path} gives {hint.__name__}"
        else:
            yield from _members(path, hint, within)


def _members(path, kind, within):
    within = (*within, kind)
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    hints = {one.name: one.type for one in fields}
    names = {*hints, *getattr(kind, "_fields", ()), *dir(kind)}
    for name in _OF_A_POLICY if kind is matching.Policy else names:
        shown = name in ("__enter__", "_repr_html_") or not name.startswith("_")
        if not (shown and name in names):
            continue
        yield f"python {path}.{name}"
        member = getattr(kind, name, None)
        if inspect.isfunction(member):
            yield from _function(f"{path}.{name}", member, within)
        else:
            hint = _returned(member.fget) if isinstance(member, property) else hints.get(name)
            yield from _value(f"{path}.{name}", hint, within)


def _command(path, command):
    yield f"command {path}"
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    for one in command.params:
        is_argument = one in arguments
        names = [f"argument {arguments.index(one)}"] if is_argument else one.opts
        for name in [*names, *one.secondary_opts]:
            yield f"command {path} takes {name}"
            if one.multiple or one.nargs == -1:
                yield f"command {path} takes {name} several times"
            if getattr(one, "is_flag", False):
                yield f"command {path} takes {name} with no value"
        if one.required:
            yield f"command {path}{REQUIRES}{names[0]}"
        elif one.default is not None and not callable(one.default):
            yield f"command {path} has the default {names[0]}={one.default}"
    for name, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{path} {name}", inner)


def _policy():
    with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
        main(["schema"])
    schema = json.loads(printed.getvalue())
    yield from _keys("policy", schema, schema["$defs"], ())


def _keys(path, node, definitions, within):
    if not isinstance(node, dict):
        return
    if (reference := node.get("$ref")) and reference not in within:
        definition = definitions[reference.rpartition("/")[2]]
        yield from _keys(path, definition, definitions, (*within, reference))
    if "type" in node:
        yield f"{path} may be of type {node['type']}"
    for value in [*node.get("enum", ()), *([node["const"]] if "const" in node else ())]:
        yield f"{path} may be {value!r}"
    if isinstance(node.get("default"), str | int | float):
        yield f"{path} has the default {node['default']!r}"
    yield from (f"{path}{REQUIRES}{key}" for key in node.get("required", ()))
    for key, inner in node.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from _keys(f"{path}.{key}", inner, definitions, within)
    for inner in node.get("anyOf", ()):
        yield from _keys(path, inner, definitions, within)
    yield from _keys(f"{path}.*", node.get("additionalProperties"), definitions, within)
    yield from _keys(f"{path}[]", node.get("items"), definitions, within)


if __name__ == "__main__":
    RECORDED.write_text("".join(f"{fact}\n" for fact in sorted(surface())), encoding="utf-8")

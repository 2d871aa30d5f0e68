"""Edits to a policy's text that leave every other character, and so every comment, as it was.

A round trip through a YAML writer would re-indent the file and respell values such as `007`, so
edits are spliced in at the positions that the parser reports, then checked by reading them back.
"""

import json
import re
from copy import deepcopy
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode

from matching.errors import PolicyError
from matching.policy.document import Path, read_document

_PLAIN = re.compile(r"(?!null$)(-?\w|-?\.\d)([\w. -]|:\w)*(?<! )", re.IGNORECASE)
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_BY_HAND = (
    "This part of the policy is written in a way that the form cannot change safely, such as "
    "with an alias. Edit it under Whole policy."
)


# Parsing is most of an edit's time, and each text is asked for several times.
@lru_cache(maxsize=8)
def data_of(text: str) -> Any:
    """What a text says. The answer is shared, so it must not be changed."""
    return read_document(text, "policy").data


@lru_cache(maxsize=8)
def _nodes_of(text: str) -> Node:
    return YAML(typ="safe", pure=True).compose(text)


def edit_text(text: str, path: Path, value: Any) -> str:
    """Sets a key or a list item, adds it if it is new, or removes it if `value` is None."""
    expected = deepcopy(data_of(text))
    try:
        _edit_data(expected, path, value)
        edited = _splice(text, path, value, expected)
        if data_of(edited) == expected:
            return edited
    except (LookupError, TypeError, AttributeError, PolicyError):
        pass
    raise PolicyError(_BY_HAND)


def copy_section(source: str, target: str, path: Path) -> str:
    """The target with one section as the source has it, comments included."""
    wanted = data_of(source)
    for step in path:
        wanted = wanted[step]
    plain = edit_text(target, path, wanted)
    (start, end), (at, until) = (
        _entry_span(_find(text, path[:-1]), path[-1]) for text in (source, target)
    )
    try:
        verbatim = target[:at] + source[start:end] + target[until:]
        same = data_of(verbatim) == data_of(plain)
    except PolicyError:
        same = False
    return verbatim if same else plain


def _edit_data(data: Any, path: Path, value: Any) -> None:
    for step in path[:-1]:
        data = data[step]
    if value is None:
        del data[path[-1]]
    elif isinstance(data, list) and path[-1] == len(data):
        data.append(value)
    else:
        data[path[-1]] = value


def _splice(text: str, path: Path, value: Any, expected: Any) -> str:
    holder, step = _find(text, path[:-1]), path[-1]
    if value is None:
        if len(holder.value) > 1:
            return _remove(text, holder, step)
        return _splice(text, path[:-1], {} if isinstance(holder, MappingNode) else [], expected)
    if step not in _steps(holder):
        return _add(text, holder, step, value)
    node = _child(holder, step)
    if isinstance(holder, MappingNode) and (node.value == "" or _is_block(node)):
        start, end = _entry_span(holder, step)
        return f"{text[:start]}{_flow(step)}: {_flow(value)}{text[end:]}"
    return text[: node.start_mark.index] + _flow(value) + text[_end(node) :]


def _add(text: str, holder: Node, step: str | int, value: Any) -> str:
    is_mapping = isinstance(holder, MappingNode)
    entry = f"{_flow(step)}: {_flow(value)}" if is_mapping else _flow(value)
    if not holder.value:
        at, addition = holder.end_mark.index - 1, entry
    elif _is_flow(holder):
        at, addition = _entry_span(holder, _steps(holder)[-1])[1], f", {entry}"
    else:
        at = _line_end(text, _end(holder))
        first = _entry_span(holder, _steps(holder)[0])[0]
        indent = first - _line_start(text, first) if is_mapping else _dash_column(text, first)
        lines = _block(step, value) if is_mapping else [f"- {entry}"]
        addition = "".join(f"\n{' ' * indent}{line}" for line in lines)
    return text[:at] + addition + text[at:]


def _remove(text: str, holder: Node, step: str | int) -> str:
    steps = _steps(holder)
    position = steps.index(step)
    start, end = _entry_span(holder, step)
    line = _line_start(text, start)
    if not _is_flow(holder) and not isinstance(holder, MappingNode):
        line = _line_start(text, text.rindex("-", 0, start))
    elif _is_flow(holder) or text[line:start].strip():
        if position + 1 < len(steps):
            return text[:start] + text[_entry_span(holder, steps[position + 1])[0] :]
        return text[: _entry_span(holder, steps[position - 1])[1]] + text[end:]
    return text[:line] + text[_line_end(text, end) + 1 :]


def _find(text: str, path: Path) -> Node:
    node = _nodes_of(text)
    for step in path:
        node = _child(node, step)
    return node


def _steps(holder: Node) -> list[Any]:
    if isinstance(holder, MappingNode):
        return [key.value for key, _ in holder.value]
    return list(range(len(holder.value)))


def _child(holder: Node, step: str | int) -> Node:
    entry = dict(zip(_steps(holder), holder.value, strict=True))[step]
    return entry[1] if isinstance(holder, MappingNode) else entry


def _entry_span(holder: Node, step: str | int) -> tuple[int, int]:
    entry = dict(zip(_steps(holder), holder.value, strict=True))[step]
    first, last = entry if isinstance(holder, MappingNode) else (entry, entry)
    return first.start_mark.index, _end(last)


def _end(node: Node) -> int:
    """A block's own end mark lies beyond the comments that follow it."""
    if _is_block(node):
        return _end(_child(node, _steps(node)[-1]))
    return node.end_mark.index


def _is_block(node: Node) -> bool:
    return not isinstance(node, ScalarNode) and not _is_flow(node)


def _is_flow(node: Node) -> bool:
    return isinstance(node, MappingNode | SequenceNode) and bool(node.flow_style)


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _line_end(text: str, at: int) -> int:
    return at + len(_REST_OF_LINE.findall(text, at)[0])


def _dash_column(text: str, item: int) -> int:
    dash = text.rindex("-", 0, item)
    return dash - _line_start(text, dash)


def _block(key: str | int, value: Any) -> list[str]:
    """A rule takes a line for each key and list item; anything smaller, one line."""
    if isinstance(value, list) and value:
        return [f"{_flow(key)}:", *(f"  - {_flow(item)}" for item in value)]
    if isinstance(value, dict) and any(isinstance(inner, list) for inner in value.values()):
        lines = [line for entry in value.items() for line in _block(*entry)]
        return [f"{_flow(key)}:", *(f"  {line}" for line in lines)]
    return [f"{_flow(key)}: {_flow(value)}"]


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if value is None:
        return "null"
    return value if _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)

"""Lines of a policy as a person would write them."""

import json
import re
import textwrap
from collections.abc import Mapping
from typing import Any

# Lines are wrapped to fit an editor.
_WIDTH = 100
_RANGE = re.compile(r"precision [\d.]+ to [\d.]+")
_PLAIN = re.compile(r"(?!(?:null|true|false)$)[a-z_][\w.]*(?: [\w.]+)*", re.ASCII | re.IGNORECASE)


def flow(value: Any) -> str:
    """YAML on one line. A mapping loses its unset keys; any unusual text is quoted as JSON."""
    if isinstance(value, Mapping):
        given = {key: item for key, item in value.items() if item not in (None, [])}
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in given.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if isinstance(value, bool):
        return json.dumps(value)
    if not isinstance(value, str):
        return f"{value:g}"
    return value if _PLAIN.fullmatch(value) else _escaped(json.dumps(value, ensure_ascii=False))


def list_item(item: Mapping[str, Any], indent: str, note: str = "") -> list[str]:
    """A mapping as an item of a list: on one line if it fits, else with a line for each key."""
    if not note and len(line := f"{indent}- {flow(item)}") <= _WIDTH:
        return [line]
    first, *rest = (f"{key}: {flow(value)}" for key, value in item.items() if value is not None)
    opening = f"{indent}- {first}" + (f"  # {note}" if note else "")
    return [opening, *(f"{indent}  {line}" for line in rest)]


def _escaped(text: str) -> str:
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)


def comment(text: str, indent: str = "") -> list[str]:
    """A range of precision stays on one line, where programs can find it."""
    whole = _RANGE.sub(lambda found: found[0].replace(" ", "\0"), _escaped(text))
    lines = textwrap.wrap(whole, _WIDTH - len(indent) - 2)
    return [f"{indent}# {line}".replace("\0", " ") for line in lines]

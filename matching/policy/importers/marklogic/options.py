"""MarkLogic's JSON, where a number may be a string, a name an array, and nothing `[""]`."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matching.errors import MatchlakeError
from matching.policy.importers.marklogic.migration import Migration
from matching.policy.resources import read_text

_MATCH_KEYS = {"scoring", "matchRulesets"}
_MERGE_KEYS = {"merging", "mergeRules", "mergeStrategies", "targetCollections"}


@dataclass(frozen=True)
class Node:
    """A JSON value and its place. A key that is absent gives an empty node."""

    value: Any
    place: str

    def __getitem__(self, key: str) -> "Node":
        return Node(self._mapping.get(key), f"{self.place}/{key}")

    def __bool__(self) -> bool:
        return self.value not in (None, "", [], [""], {})

    def __iter__(self) -> Iterator["Node"]:
        if not isinstance(self.value, list):
            return filter(None, [self])
        return filter(None, (Node(own, f"{self.place}/{n}") for n, own in enumerate(self.value)))

    @property
    def _mapping(self) -> dict[str, Any]:
        if self and not isinstance(self.value, dict):
            raise self.refuse("an object")
        return self.value if self else {}

    @property
    def keys(self) -> list[str]:
        """Those that hold something."""
        return [key for key in self._mapping if self[key]]

    def items(self, *wrappers: str) -> list["Node"]:
        """A list's items, also where an object wraps it, as in {"threshold": [...]}."""
        inner = [key for key in wrappers if isinstance(self.value, dict) and key in self.value]
        return list(self[inner[0]] if inner else self)

    @property
    def text(self) -> str:
        found = [item.value for item in self]
        if len(found) > 1 or any(isinstance(value, dict | list) for value in found):
            raise self.refuse("one name")
        text = str(found[0]).strip() if found else ""
        if not text.isprintable():
            raise self.refuse("printable text")
        return text

    @property
    def name(self) -> str:
        if not self.text:
            raise self.refuse("a name")
        return self.text

    @property
    def number(self) -> float:
        try:
            if math.isfinite(number := float(self.text)):
                return number
        except ValueError:
            pass
        raise self.refuse("a number")

    @property
    def is_true(self) -> bool:
        return self.text.lower() == "true"

    def refuse(self, expected: str) -> MatchlakeError:
        return MatchlakeError(f"{self.place} should hold {expected}. Mend it, and import again.")


def find_options(migration: Migration) -> tuple[Node, Node]:
    """The match options, and the merge options or an empty node."""
    found = []
    for file in migration.files:
        text = read_text(file, str(file))
        if file.suffix.lower() != ".xml":
            found += _parse(text, file)
    matches, merges = (
        [node for node in found if keys & set(node.value)] for keys in (_MATCH_KEYS, _MERGE_KEYS)
    )
    if not matches:
        raise MatchlakeError(
            "These files hold no match options. Add the flow, the matching step or the match "
            "options, in JSON: one with `matchOptions`, `scoring` or `matchRulesets`."
        )
    for unused in (*matches[:-1], *merges[:-1]):
        migration.left_out(f"the options at {unused.place}. Of several sets the last is used.")
    return matches[-1], merges[-1] if merges else Node(None, "")


def property_names(options: Node) -> dict[str, str]:
    """From the names that QuickStart options use to those of the properties."""
    definitions = options["propertyDefs"].items("property", "properties")
    return {own["name"].text: own["localname"].text or own["path"].text for own in definitions}


def _parse(text: str, file: Path) -> list[Node]:
    try:
        found = list(_options_in(Node(json.loads(text), f"{file.name}#")))
    except (ValueError, RecursionError) as error:
        raise MatchlakeError(f'"{file}" is not valid JSON: {error}.') from None
    if not found:
        raise MatchlakeError(
            f'"{file}" holds no match or merge options of MarkLogic. Leave it out.'
        )
    return found


def _options_in(node: Node) -> Iterator[Node]:
    if not isinstance(node.value, dict):
        return
    if (_MATCH_KEYS | _MERGE_KEYS) & set(node.value):
        yield node
        return
    for key in node.keys:
        yield from _options_in(node[key])

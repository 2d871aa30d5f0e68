"""A policy's YAML as plain data, with the line of every key.

Every scalar stays text until the model asks for a type: `007` keeps its zeros and `no` is a word.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from matching.errors import PolicyError

MAX_POLICY_SIZE = 1_000_000
MAX_NESTING = 20
MAX_NODES = 100_000
MAX_CHARACTERS = 10 * MAX_POLICY_SIZE

Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Problem:
    """`certain` marks a mistake that no other mistake in its section can have caused."""

    path: Path
    message: str
    certain: bool = False

    def within(self, section: Path) -> "Problem":
        return replace(self, path=(*section, *self.path))


@dataclass
class Document:
    name: str
    data: Any = None
    lines: dict[Path, int] = field(default_factory=dict)
    overridden: set[Path] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)
    # With every alias written out, which can make a few lines into billions.
    nodes: int = 0
    characters: int = 0
    # Where the paths of problems start, for a grouping's policy.
    section: Path = ()

    def line(self, path: Path) -> int:
        """The line of a key, or of the nearest section around it that exists."""
        return next((self.lines[one] for one in _outwards(path) if one in self.lines), 1)

    def describe(self, problems: Sequence[Problem]) -> list[str]:
        placed = (one.within(self.section) for one in problems)
        ordered = sorted(placed, key=lambda problem: self.line(problem.path))
        return list(dict.fromkeys(self._describe(problem) for problem in ordered))

    def _describe(self, problem: Problem) -> str:
        place = f"{self.name}:{self.line(problem.path)}"
        if found := next((one for one in _outwards(problem.path) if one in self.overridden), None):
            place = f"--set {'.'.join(map(str, found))}"
        return f"{place}: {_subject(problem.path)}{problem.message}"


def read_document(text: str, name: str, overrides: Sequence[str] = ()) -> Document:
    document = Document(name)
    if len(text) > MAX_POLICY_SIZE:
        raise PolicyError(f"{name}: a policy may have {MAX_POLICY_SIZE:,} characters at most.")
    document.data = _convert(_compose(text, name), (), document) or {}
    for override in overrides:
        _override(document, override)
    return document


def _compose(text: str, name: str) -> Node | None:
    try:
        return YAML(typ="safe", pure=True).compose(text)
    except MarkedYAMLError as error:
        line = (error.problem_mark or error.context_mark).line + 1
        raise PolicyError(f"{name}:{line}: this is not valid YAML: {error.problem}.") from None
    except YAMLError:
        raise PolicyError(f"{name}: this is not YAML: it holds control characters.") from None
    except (AssertionError, ValueError, OverflowError):
        raise PolicyError(f"{name}: this is not valid YAML: a bad directive or escape.") from None
    except RecursionError:
        raise PolicyError(f"{name}: a policy may nest {MAX_NESTING} deep at most.") from None


def _convert(node: Node | None, path: Path, document: Document) -> Any:
    if node is None:
        return None
    document.lines.setdefault(path, node.start_mark.line + 1)
    _count(node, path, document)
    if isinstance(node, ScalarNode):
        in_list = bool(path) and isinstance(path[-1], int)
        return None if str(node.tag).endswith(":null") and not in_list else node.value
    if isinstance(node, MappingNode):
        return _convert_mapping(node, path, document)
    return [_convert(item, (*path, n), document) for n, item in enumerate(node.value)]


def _count(node: Node, path: Path, document: Document) -> None:
    document.nodes += 1
    document.characters += len(str(path[-1])) if path else 0
    document.characters += len(node.value) if isinstance(node, ScalarNode) else 0
    is_too_large = document.nodes > MAX_NODES or document.characters > MAX_CHARACTERS
    if is_too_large or len(path) > MAX_NESTING:
        raise PolicyError(
            f"{document.name}:{document.line(path)}: a policy may nest {MAX_NESTING} deep and "
            f"hold {MAX_NODES:,} values at most, of {MAX_CHARACTERS:,} characters in all, "
            "aliases included."
        )


def _convert_mapping(node: MappingNode, path: Path, document: Document) -> dict[str, Any]:
    own: dict[str, Any] = {}
    inherited: dict[str, Any] = {}
    for key_node, value_node in node.value:
        key = key_node.value if isinstance(key_node, ScalarNode) else "(a list or mapping)"
        document.lines[(*path, key)] = key_node.start_mark.line + 1
        value = _convert(value_node, (*path, key), document)
        if key in own:
            document.problems.append(Problem((*path, key), f'"{key}" is given twice. Keep one.'))
        merged = value if isinstance(value, list) else [value]
        if key == "<<" and all(isinstance(one, dict) for one in merged):
            for one in reversed(merged):  # In a list, the first mapping has the last word.
                inherited |= one
        else:
            own[key] = value
    return inherited | own


def _override(document: Document, override: str) -> None:
    dotted, equals, text = override.partition("=")
    if not equals or not dotted:
        raise PolicyError(f"--set {override}: write it as path=value, such as max_window=2000.")
    holder, rest = document.data, dotted.strip().replace("[", ".").replace("]", "")
    path: Path = ()
    while True:
        is_level = path[-1:] == ("levels",) and isinstance(holder, dict)
        step, rest = (rest, "") if is_level else _next_step(holder, rest, dotted)
        path = (*path, step)
        if not rest:
            break
        if isinstance(holder, dict) and holder.get(step) is None:
            holder[step] = {}
            document.overridden.add(path)
        holder = holder[step]
    holder[step] = _convert(_compose(text, f"--set {dotted}"), (), Document(f"--set {dotted}"))
    document.overridden.add(path)


def _next_step(holder: Any, rest: str, dotted: str) -> tuple[Any, str]:
    step = rest.partition(".")[0]
    if isinstance(holder, dict):
        # A name may hold a dot itself.
        step = max((key for key in holder if f"{rest}.".startswith(f"{key}.")), default=step)
        return step, rest[len(step) + 1 :]
    if isinstance(holder, list) and step.isdecimal() and int(step) < len(holder):
        return int(step), rest[len(step) + 1 :]
    raise PolicyError(f'--set {dotted}: the policy has no "{step}" there. Lists count from 0.')


def _outwards(path: Path) -> list[Path]:
    return [path[:length] for length in range(len(path), -1, -1)]


def _subject(path: Path) -> str:
    named = {"fields": "field", "rules": "rule", "passes": "pass", "sources": "source"}
    if len(path) > 1 and path[0] == "groupings":
        return f'grouping "{path[1]}": {_subject(path[2:])}'
    if len(path) > 1 and path[0] in named:
        return f'{named[str(path[0])]} "{path[1]}": '
    if len(path) > 2 and path[:2] in (("golden", "columns"), ("golden", "strategies")):
        return f'{"golden column" if path[1] == "columns" else "strategy"} "{path[2]}": '
    return f"{path[0]}: " if len(path) > 1 else ""

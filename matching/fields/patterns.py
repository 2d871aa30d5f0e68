"""A policy's regular expressions, with Python's meaning but without its backtracking.

RE2 takes linear time, so a pattern is rewritten for it wherever it can be. One that needs more
than RE2 has, such as a look-ahead, is left to Python, unless that could take hours on one value.
"""

import re
import sys
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

if sys.version_info >= (3, 11):
    from re import _compiler as compiler  # type: ignore[attr-defined]
    from re import _parser as parser  # type: ignore[attr-defined]
else:
    import sre_compile as compiler
    import sre_parse as parser

# Python's parse tree is a sequence of these: an operator and its argument.
Nodes = Iterable[tuple[Any, Any]]

_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
# The ways in which backtracking may have to try a value, taking a value to be this long.
_LONG_VALUE = 100
_MAX_WAYS = _LONG_VALUE**3


class DangerousPatternError(ValueError):
    """Only backtracking can match the pattern, and it might never end."""


class _BeyondRe2Error(Exception):
    pass


@cache
def full_matcher(pattern: str) -> Callable[[pa.Array], pa.Array]:
    """A function that says which texts the pattern matches from start to end."""
    compiled, tree = re.compile(pattern), parser.parse(pattern)
    try:
        rewritten = rf"\A(?:{_for_re2(tree, compiled.flags)})\z"
        pc.match_substring_regex(pa.array([""]), rewritten)
    except (_BeyondRe2Error, pa.ArrowInvalid):
        if _ways(tree, compiled.flags, 0)[0] > _MAX_WAYS:
            raise DangerousPatternError(
                "the pattern could take hours on one value: its repeats can match the same text in "
                "many ways. Make each repeat end at a character that it cannot match, or do "
                "without look-arounds, back-references, \\b and counts over 1,000."
            ) from None
        return lambda texts: pa.array(
            [text is not None and bool(compiled.fullmatch(text)) for text in texts.to_pylist()],
            pa.bool_(),
        )
    return lambda texts: pc.match_substring_regex(texts, rewritten).fill_null(False)


def _for_re2(nodes: Nodes, flags: int) -> str:
    return "".join(_node_for_re2(operator, argument, flags) for operator, argument in nodes)


def _node_for_re2(operator: Any, argument: Any, flags: int) -> str:
    if operator.name in _ONE_CHARACTER:
        ranges = _characters(operator, argument, flags)
        listed = "".join(rf"\x{{{first:x}}}-\x{{{last:x}}}" for first, last in ranges)
        return f"[{listed}]" if listed else r"[^\x00-\x{10ffff}]"
    if operator.name == "BRANCH":
        return f"(?:{'|'.join(_for_re2(branch, flags) for branch in argument[1])})"
    if operator.name == "SUBPATTERN":
        _, added, removed, inner = argument
        return f"(?:{_for_re2(inner, (flags | added) & ~removed)})"
    if operator.name in ("MAX_REPEAT", "MIN_REPEAT"):
        least, most, inner = argument
        return f"(?:{_for_re2(inner, flags)}){{{least},{'' if most == parser.MAXREPEAT else most}}}"
    if operator.name == "AT" and "BOUNDARY" not in argument.name:  # RE2's words are ASCII.
        by_line = flags & re.MULTILINE and not argument.name.endswith("STRING")
        return f"(?{'m' if by_line else ''}:{'^' if 'BEGINNING' in argument.name else '$'})"
    raise _BeyondRe2Error


def _ways(nodes: Nodes, flags: int, following: int) -> tuple[float, int]:
    """At most how many ways there are to match a long value, and the characters to start with.

    A choice multiplies the ways only where the next character does not settle it. Sets of
    characters are the bits of an integer; `following` are those that may come after the nodes.
    """
    total = 1.0
    for operator, argument in reversed(list(nodes)):
        ways, following = _node_ways(operator, argument, flags, following)
        total *= ways
    return total, following


def _node_ways(operator: Any, argument: Any, flags: int, following: int) -> tuple[float, int]:
    name = operator.name
    if name in _ONE_CHARACTER:
        ranges = _characters(operator, argument, flags)
        return 1, sum((2 << last) - (1 << first) for first, last in ranges)
    if name == "SUBPATTERN":
        _, added, removed, inner = argument
        return _ways(inner, (flags | added) & ~removed, following)
    if name in ("BRANCH", "GROUPREF_EXISTS"):
        total, starts = 1.0, 0
        for branch in argument[1] if name == "BRANCH" else argument[1:]:
            ways, own = _ways(branch or (), flags, following)
            total, starts = total + ways if starts & own else max(total, ways), starts | own
        return total, starts
    if name in ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT"):
        least, most, inner = argument
        own = _ways(inner, flags, 0)[1]
        ways, starts = _ways(inner, flags, following | (own if most > 1 else 0))
        is_open = own & following and name != "POSSESSIVE_REPEAT"
        counts = min(most - least + 1, _LONG_VALUE) if is_open else 1
        ways = min(ways, _MAX_WAYS + 1) ** min(most, _MAX_WAYS.bit_length())
        return counts * ways, starts if least else starts | following
    if name in ("ASSERT", "ASSERT_NOT", "ATOMIC_GROUP"):
        # Once such a group has matched, it is not tried in another way.
        ways, starts = _ways(argument if name == "ATOMIC_GROUP" else argument[1], flags, 0)
        return ways if ways > _MAX_WAYS else 1, following | starts * (name == "ATOMIC_GROUP")
    return 1, (1 << sys.maxunicode + 1) - 1 if name == "GROUPREF" else following


def _characters(operator: Any, argument: Any, flags: int) -> list[tuple[int, int]]:
    if operator.name == "LITERAL" and not flags & re.IGNORECASE:
        return [(argument, argument)]
    return _ranges(operator, tuple(argument) if operator.name == "IN" else argument, flags)


@cache
def _ranges(operator: Any, argument: Any, flags: int) -> list[tuple[int, int]]:
    """The first and last code of each run of characters that a node matches, asked of Python."""
    state = parser.State()
    one = parser.SubPattern(state, [(operator, argument)])
    many = parser.SubPattern(state, [(parser.MAX_REPEAT, (1, parser.MAXREPEAT, one))])
    runs = compiler.compile(many, flags).finditer(_every_character())
    return [(run.start(), run.end() - 1) for run in runs]


@cache
def _every_character() -> str:
    return np.arange(sys.maxunicode + 1, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")

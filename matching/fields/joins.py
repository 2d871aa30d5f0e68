"""The SQL that joins columns into one text. Trials and lookups run it without an engine."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from matching.fields.text import null_where

T = TypeVar("T")

_TOKEN = re.compile(r"'[^'\\]*'|`(?:[^`]|``)+`|\w+\s*\(|\w+|\S")


def _concat_ws(separator: pa.Array, *texts: pa.Array) -> pa.Array:
    def join(one: pa.Array, other: pa.Array) -> pa.Array:
        return pc.coalesce(pc.binary_join_element_wise(one, other, separator), one, other)

    return reduce(join, texts).fill_null("")


_FUNCTIONS: dict[str, Callable[..., pa.Array]] = {
    "concat_ws": _concat_ws,
    "concat": lambda *texts: pc.binary_join_element_wise(*texts, ""),
    "coalesce": pc.coalesce,
    "nullif": lambda text, other: null_where(text, pc.equal(text, other).fill_null(False)),
    "trim": lambda text: pc.utf8_trim(text, " "),
}
_ARITY = {"nullif": 2, "trim": 1}  # The others take two or more.


@dataclass(frozen=True)
class Join:
    """A call of one of the functions above. An argument is a call, or a name or text as written."""

    function: str
    arguments: tuple["Join | str", ...]

    @property
    def columns(self) -> list[str]:
        names: list[str] = []
        self.build(names.append, lambda _: None, lambda *_: None)
        return list(dict.fromkeys(names))

    def build(
        self, column: Callable[[str], T], text: Callable[[str], T], call: Callable[..., T]
    ) -> T:
        def built(one: Join | str) -> T:
            if isinstance(one, Join):
                return one.build(column, text, call)
            if one[0] == "'":
                return text(one[1:-1])
            return column(one[1:-1].replace("``", "`") if one[0] == "`" else one)

        return call(self.function, *map(built, self.arguments))

    def run(self, column: Callable[[str], pa.Array]) -> pa.Array:
        """`column` gives a column's values as text."""
        rows = len(column(self.columns[0]))
        return self.build(
            column, lambda text: pa.repeat(text, rows), lambda name, *own: _FUNCTIONS[name](*own)
        )


@lru_cache(maxsize=256)
def read_join(sql: str | None) -> Join | None:
    """None for any other SQL."""
    tokens = _TOKEN.findall(sql or "")[::-1]

    def read() -> Join | str:
        token = tokens.pop()
        function = token[:-1].strip().lower()
        if token.endswith("(") and function in _FUNCTIONS:
            arguments = [read()]
            while (sign := tokens.pop()) == ",":
                arguments.append(read())
            count = len(arguments)
            has_separator = function != "concat_ws" or str(arguments[0]).startswith("'")
            if sign == ")" and has_separator and count == _ARITY.get(function, max(count, 2)):
                return Join(function, tuple(arguments))
        elif re.fullmatch(r"'.*'|`.+`|[^\W\d]\w*", token, re.DOTALL):
            return str(token)
        raise ValueError(token)

    try:
        found = read()
    except (IndexError, ValueError):
        return None
    return found if isinstance(found, Join) and found.columns and not tokens else None

"""The SQL in a policy that is tested to give Spark's values on the embedded engine.

An expression qualifies if each of its parts has a rule here and gets the types that the rule
names. So nothing rests on implicit casts, arithmetic or regular expressions at large, in which
the engines differ.
"""

import re
from collections.abc import Callable, Sequence

import sqlglot
from pyspark.sql import types as T
from sqlglot import exp

from matching.columns import PREFIX
from matching.errors import NeedsSparkError, suggest

TEXT, TEXTS, WHOLE, FLOAT, TRUTH, NULL, OTHER = (
    "text", "texts", "whole", "float", "truth", "null", "other"
)  # fmt: skip

# From the kinds of a part's arguments to the kind of its value; None if that is not tested.
Signature = Callable[[Sequence[str]], str | None]

# Plain letters and classes of them, each once or with +, mean the same to Java and to Rust.
_PLAIN_PATTERN = re.compile(r"(?:(?:\[\^?[\w ,;:@./-]+\]|[\w ,;:@/-])\+?)+", re.ASCII)


def _taking(result: str, *forms: tuple[str, ...]) -> Signature:
    return lambda given: result if tuple(given) in forms else None


def _of_any_number(result: str, *allowed: str) -> Signature:
    return lambda given: result if set(given) <= set(allowed) else None


def _of_one_kind(*allowed: str, result: str | None = None) -> Signature:
    def signature(given: Sequence[str]) -> str | None:
        kinds = set(given) - {NULL}
        return (result or kinds.pop()) if len(kinds) == 1 and kinds <= set(allowed) else None

    return signature


_CHOICE = _of_one_kind(TEXT, WHOLE, FLOAT, TRUTH)
_COMPARISON = _of_one_kind(TEXT, WHOLE, result=TRUTH)
_SIGNATURES: dict[type[exp.Expr], Signature] = {
    **dict.fromkeys((exp.Upper, exp.Lower, exp.Trim, exp.Reverse), _taking(TEXT, (TEXT,))),
    **dict.fromkeys((exp.Concat, exp.DPipe), _of_any_number(TEXT, TEXT)),
    **dict.fromkeys((exp.Left, exp.Right), _taking(TEXT, (TEXT, WHOLE))),
    **dict.fromkeys((exp.Coalesce, exp.Nullif, exp.Greatest, exp.Least), _CHOICE),
    **dict.fromkeys((exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.In), _COMPARISON),
    **dict.fromkeys((exp.And, exp.Or, exp.Not), _of_any_number(TRUTH, TRUTH)),
    exp.Is: lambda given: TRUTH if given[1] == NULL else None,
    exp.Nvl2: lambda given: _CHOICE(given[1:]),
    exp.Paren: lambda given: given[0],
    exp.ConcatWs: _of_any_number(TEXT, TEXT),
    exp.Array: _of_one_kind(TEXT, result=TEXTS),
    exp.Length: _taking(WHOLE, (TEXT,)),
    exp.Substring: _taking(TEXT, (TEXT, WHOLE), (TEXT, WHOLE, WHOLE)),
    exp.SubstringIndex: _taking(TEXT, (TEXT, TEXT, WHOLE)),
    exp.Replace: _taking(TEXT, (TEXT, TEXT, TEXT)),
    exp.RegexpReplace: _taking(TEXT, (TEXT, TEXT, TEXT)),
    exp.RegexpSplit: _taking(TEXTS, (TEXT, TEXT)),
    exp.Neg: _taking(WHOLE, (WHOLE,)),
}


class NoSuchColumnError(Exception):
    """A mistake on any engine, and so no reason to take Spark."""


class _UntestedError(Exception):
    """Holds the part of an expression that has no rule."""


def require_tested_sql(expression: str, columns: T.StructType) -> None:
    try:
        _kind(sqlglot.parse_one(expression, dialect="spark"), columns)
    except sqlglot.errors.SqlglotError:
        reason = f'the SQL "{expression}" has a syntax error, or syntax that only Spark knows'
        raise NeedsSparkError(reason) from None
    except _UntestedError as error:
        types = _columns_not_of_text(error.args[0], columns)
        reason = f'the SQL "{expression}" is not known to give the same value on both engines'
        raise NeedsSparkError(reason + types) from None


def _kind(part: exp.Expr, columns: T.StructType) -> str:
    def kinds(parts: Sequence[exp.Expr | None]) -> list[str]:
        return [_kind(one, columns) for one in parts if one is not None]

    kind: str | None = None
    if isinstance(part, exp.Column):
        kind = _column_kind([name.name for name in part.parts], columns)
    elif isinstance(part, exp.Null | exp.Boolean):
        kind = NULL if isinstance(part, exp.Null) else TRUTH
    elif isinstance(part, exp.Literal):
        kind = TEXT if part.is_string else WHOLE if part.is_int else None
    elif isinstance(part, exp.Cast) and part.to.is_type("text"):
        kind = _taking(TEXT, (TEXT,), (WHOLE,))(kinds([part.this]))
    elif isinstance(part, exp.If | exp.Case):
        branches = part.args.get("ifs") or [part]
        values = [one.args.get("true") for one in branches]
        values.append(part.args.get("false") or part.args.get("default"))
        if set(kinds([one.this for one in branches])) == {TRUTH}:
            kind = _CHOICE(kinds(values))
    elif type(part) in _SIGNATURES and _has_plain_constants(part):
        kind = _SIGNATURES[type(part)](kinds(list(part.iter_expressions())))
    if kind is None:
        raise _UntestedError(part)
    return kind


def _columns_not_of_text(part: exp.Expr, columns: T.StructType) -> str:
    """SQL that worked last night may meet a column of another type tonight."""
    types = {field.name.casefold(): field.dataType for field in columns}
    read = (one for one in part.iter_expressions() if isinstance(one, exp.Column) and not one.table)
    notes = dict.fromkeys(
        f'"{one.name}" is of type {kind.simpleString()}'
        for one in read
        if not isinstance(kind := types.get(one.name.casefold()), T.StringType | None)
    )
    return f", where {' and '.join(notes)}" if notes else ""


def _has_plain_constants(part: exp.Expr) -> bool:
    """Positions, what to search for and what to put in its place must be written out."""
    if isinstance(part, exp.Neg):
        return part.this.is_int
    if isinstance(part, exp.Left | exp.Right | exp.Substring):
        return all(isinstance(one, exp.Literal) for one in list(part.iter_expressions())[1:])
    if not isinstance(part, exp.Replace | exp.RegexpReplace | exp.RegexpSplit | exp.SubstringIndex):
        return True
    _, sought, *others = part.iter_expressions()
    if not (sought.is_string and sought.name):
        return False
    if isinstance(part, exp.Replace | exp.SubstringIndex):
        return True
    are_plain = all(one.is_string and not {"$", "\\"} & set(one.name) for one in others)
    return are_plain and bool(_PLAIN_PATTERN.fullmatch(sought.name))


def _column_kind(path: list[str], kind: T.DataType) -> str:
    for name in path:
        if not isinstance(kind, T.StructType):
            raise NeedsSparkError(f'the SQL "{".".join(path)}" reads inside a list or a map')
        fields = {field.name.casefold(): field.dataType for field in kind}
        if name.casefold() not in fields:
            hint = suggest(name, (one for one in kind.names if not one.startswith(PREFIX)))
            raise NoSuchColumnError(f'there is no column "{".".join(path)}". {hint}')
        kind = fields[name.casefold()]
    kinds = {T.StringType: TEXT, T.IntegralType: WHOLE, T.DoubleType: FLOAT, T.BooleanType: TRUTH}
    return next((name for own, name in kinds.items() if isinstance(kind, own)), OTHER)

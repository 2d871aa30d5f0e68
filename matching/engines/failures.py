"""Turns what Spark throws at a path or a database into one plain message."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

from pyspark.errors import PySparkException

from matching.errors import MatchlakeError

try:
    from py4j.protocol import Py4JJavaError
except ImportError:  # A Spark Connect client has no JVM, and no py4j.
    Py4JJavaError = PySparkException

P = ParamSpec("P")
R = TypeVar("R")

_OWN_ERROR = re.compile(r"MatchlakeError: (.+)")
_BAD_VALUE = re.compile(
    r"\[(CAST_INVALID_INPUT|CAST_OVERFLOW|DIVIDE_BY_ZERO|ARITHMETIC_OVERFLOW|CANNOT_PARSE_TIMESTAMP"
    r"|INVALID_ARRAY_INDEX\w*)\]"
)
_JAVA_CAUSE = re.compile(r"^(?:: |Caused by: )(?:[\w$]+\.)+[\w$]+: (.+)$", re.MULTILINE)


@contextmanager
def plain_failure(what: str, advice: str = "", secret: str | None = None) -> Iterator[None]:
    """Raise `what`, Spark's root cause and `advice`, with `secret` blotted out."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        text = str(error).replace(secret, "***") if secret else str(error)
        raise MatchlakeError(f"{what}: {_root_cause(text)}. {advice}".strip()) from None


def plain_failures(function: Callable[P, R]) -> Callable[P, R]:
    """Brings back, as itself, a user's mistake that surfaced inside a Spark task."""

    @wraps(function)
    def wrapped(*arguments: P.args, **options: P.kwargs) -> R:
        try:
            return function(*arguments, **options)
        except (PySparkException, Py4JJavaError) as error:
            if found := _OWN_ERROR.search(str(error)):
                raise MatchlakeError(found[1].strip()) from None
            if found := _BAD_VALUE.search(str(error)):
                raise MatchlakeError(
                    f"An expression in the policy met a value that it cannot handle ({found[1]}). "
                    "Use try_cast, try_divide and their like, which give null instead."
                ) from None
            raise

    return wrapped


def _root_cause(text: str) -> str:
    causes = _JAVA_CAUSE.findall(text)
    cause = causes[-1] if causes else text.strip().partition("\n")[0]
    # A failed batch quotes its statement, and with it a record's values.
    cause = re.sub(r"Batch entry .* was aborted: ", "", cause)
    return cause.partition(" SQLSTATE")[0][:500].rstrip(". ")

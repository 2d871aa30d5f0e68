"""Turns what an engine throws at a path or a database into one plain message."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

from pyspark.errors import PySparkException

from matching.engine.disk_failures import disk_failure, plain_disk_failures
from matching.errors import EngineError, MatchlakeError

try:
    from py4j.protocol import Py4JJavaError
except ImportError:  # A Spark Connect client has no JVM, and no py4j.
    Py4JJavaError = PySparkException

P = ParamSpec("P")
R = TypeVar("R")

_OWN_ERROR = re.compile(r"(Matchlake|Engine)Error: (.+)")
_BAD_VALUE = re.compile(
    r"\[(CAST_INVALID_INPUT|CAST_OVERFLOW|DIVIDE_BY_ZERO|ARITHMETIC_OVERFLOW|CANNOT_PARSE_TIMESTAMP"
    r"|INVALID_ARRAY_INDEX\w*)\]"
)
_BAD_FILE = re.compile(
    r"FAILED_READ_FILE|CANNOT_READ_FILE_FOOTER|ChecksumException|is not a Parquet file"
    r"|ParquetDecodingException|Parquet (argument )?error|FSInputChecker"
)
# gRPC's own error, where no answer came whole. An engine's errors come as answers.
_LOST_ANSWER = re.compile(r'RPC that terminated with:\s+status = \S+\s+details = "(.*)')
_FILE_URI = re.compile(r"\b\w+:/\S+\.(?:parquet|json)")
_JAVA_CAUSE = re.compile(r"^(?:: |Caused by: )(?:[\w$]+\.)+[\w$]+: (.+)$", re.MULTILINE)


@contextmanager
def plain_failure(what: str, advice: str = "", secret: str | None = None) -> Iterator[None]:
    """Raise `what`, Spark's root cause and `advice`, with `secret` blotted out."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        text = str(error).replace(secret, "***") if secret else str(error)
        plain = MatchlakeError(f"{what}: {_root_cause(text)}. {advice}".strip())
        raise _lost_answer(text) or plain from None


@contextmanager
def unreadable_as(kind: Callable[[str], MatchlakeError]) -> Iterator[None]:
    """Raises the error that `kind` makes of an engine's root cause, if the data is to blame."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        text = str(error)
        raise disk_failure(error) or _lost_answer(text) or kind(_root_cause(text)) from None


def plain_failures(function: Callable[P, R]) -> Callable[P, R]:
    """Gives one plain message for a failing disk or file, and for a mistake inside a task."""

    @wraps(function)
    def wrapped(*arguments: P.args, **options: P.kwargs) -> R:
        try:
            with plain_disk_failures():
                return function(*arguments, **options)
        except (PySparkException, Py4JJavaError) as error:
            if plain := _explained(str(error)):
                raise plain from None
            raise

    return wrapped


def _explained(text: str) -> MatchlakeError | None:
    if found := _OWN_ERROR.search(text):
        return (EngineError if found[1] == "Engine" else MatchlakeError)(found[2].strip())
    if found := _BAD_VALUE.search(text):
        return MatchlakeError(
            f"An expression in the policy met a value that it cannot handle ({found[1]}). "
            "Use try_cast, try_divide and their like, which give null instead."
        )
    if _BAD_FILE.search(text):
        file = found[0] if (found := _FILE_URI.search(text)) else "A file"
        return MatchlakeError(
            f"{file} cannot be read: {_root_cause(text)}. If it is one of a store's, "
            "`matchlake verify` says what is damaged and how to recover."
        )
    return _lost_answer(text)


def _lost_answer(text: str) -> EngineError | None:
    if not (found := _LOST_ANSWER.search(text)):
        return None
    cause = found[1].rstrip('"')[:200]
    return EngineError(
        f"The connection to the engine failed ({cause}). Start the command or the program again. "
        "A store stays at its last finished run."
    )


def _root_cause(text: str) -> str:
    causes = _JAVA_CAUSE.findall(text)
    cause = causes[-1] if causes else text.strip().partition("\n")[0]
    # A failed batch quotes its statement, and with it a record's values.
    cause = re.sub(r"Batch entry .* was aborted: ", "", cause)
    return cause.partition(" SQLSTATE")[0][:500].rstrip(". ")

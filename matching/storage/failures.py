"""Turns what Spark throws at a path or a database into one plain message."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from matching.errors import MatchlakeError

_JAVA_CAUSE = re.compile(r"^(?:: |Caused by: )(?:[\w$]+\.)+[\w$]+: (.+)$", re.MULTILINE)


@contextmanager
def plain_failure(what: str, advice: str = "", secret: str | None = None) -> Iterator[None]:
    """Raise `what`, Spark's root cause and `advice`, with `secret` blotted out."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        text = str(error).replace(secret, "***") if secret else str(error)
        raise MatchlakeError(f"{what}: {_root_cause(text)}. {advice}".strip()) from None


def _root_cause(text: str) -> str:
    causes = _JAVA_CAUSE.findall(text)
    cause = causes[-1] if causes else text.strip().partition("\n")[0]
    # A failed batch quotes its statement, and with it a record's values.
    cause = re.sub(r"Batch entry .* was aborted: ", "", cause)
    return cause.partition(" SQLSTATE")[0][:500].rstrip(". ")

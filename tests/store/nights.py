"""The nights of the store that the tests of this folder damage, erase and vacuum."""

import itertools
import threading

import pyarrow.parquet as pq

from matching.engine.delta.tables import DeltaTables
from tests.stores import files_of

FIRST = "a ann 1 -; b bob 1 -; c cat 3 -; d dan 4 -; private-13 zebedee 5550199 -"
SECOND = "a ann 1 -; b bob 1 -; c cat 3 -; d dan 3 -; e eve 5 -"
THIRD_CHANGES = "f fay 5 -"


PRIVATE = [b"private-13", b"zebedee", b"5550199", b"why-i-asked"]


def decoded(path):
    if path.suffix == ".parquet":
        return str(pq.read_table(path).to_pylist()).encode()
    return path.read_bytes()


def traces(store, values=PRIVATE):
    texts = [decoded(path).lower() for path in files_of(store)]
    return [value for value in values if any(value in text for text in texts)]


class Crash(Exception):
    pass


def crash_after(commits, spark, patch):
    """Real commits go through, until so many have been made."""
    made, counting = itertools.count(), threading.Lock()

    def guarded(commit):
        def attempt(*arguments, **options):
            with counting:
                if next(made) >= commits:
                    raise Crash
            return commit(*arguments, **options)

        return attempt

    kind = type(DeltaTables(spark, "."))
    for name in ("replace", "append", "append_once", "rewrite"):
        patch.setattr(kind, name, guarded(getattr(kind, name)))

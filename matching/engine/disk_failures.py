"""Recognizes a failure of the disk, in the words of Python, the JVM, Sail or delta-rs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from matching.errors import MatchlakeError

_AFTERWARDS = "and repeat the command. A store stays at its last finished run."
_REMEDIES = {
    re.compile("No space left on device|Disk quota exceeded|not enough space on the disk"): (
        "The disk is full",
        "Free some space, for the store and for the folder of temporary files,",
    ),
    re.compile("File too large"): (
        "A file would be larger than the system allows",
        "Raise the limit on a file's size,",
    ),
    re.compile("Read-only file system"): ("The disk is read-only", "Choose a writable place,"),
    re.compile("Permission denied|Access is denied|AccessDeniedException"): (
        "Permission was denied",
        "Give this user access,",
    ),
}
# The JVM names the file before the cause, and Rust's libraries after a verb.
_FILE = re.compile(
    r"Exception: (/.+?) \(|Unable to \w+ (?:\w+ )?(/\S+?): |while writing \w+ to (\S+?)\.? "
)


@contextmanager
def plain_disk_failures() -> Iterator[None]:
    try:
        yield
    except MatchlakeError:
        raise
    except Exception as error:  # Each engine and library has its own kinds.
        if plain := disk_failure(error):
            raise plain from None
        raise


def disk_failure(error: BaseException) -> MatchlakeError | None:
    """The plain message for an error, if the disk caused it."""
    text = str(error)
    if "MatchlakeError: " in text:  # One of our own, on its way out of a task.
        return None
    for cause, (what, remedy) in _REMEDIES.items():
        if cause.search(text):
            where = f" ({path})" if (path := _path_in(error)) else ""
            return MatchlakeError(f"{what}{where}. {remedy} {_AFTERWARDS}")
    return None


def _path_in(error: BaseException) -> str | None:
    if isinstance(error, OSError) and error.filename:
        return str(error.filename)
    found = _FILE.search(str(error))
    return found[found.lastindex] if found and found.lastindex else None

"""Temporary files hold record values, so they must not stay when their process is killed."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil
from filelock import FileLock

_PREFIX = "matchlake-held-"
_IN_USE = ".in-use.lock"
# Its input ends when this process does, however that ends.
_CLEANER = """
import os, shutil, sys
for path in sys.stdin.buffer.read().split(b"\\0"):
    os.remove(path) if os.path.isfile(path) else shutil.rmtree(path, ignore_errors=True)
"""


@cache
def private_folder() -> Path:
    clear_abandoned_folders()
    folder = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    in_use = FileLock(folder / _IN_USE, thread_local=False)
    in_use.acquire()
    atexit.register(in_use.release)
    remove_if_killed(folder)
    return folder


def remove_if_killed(path: Path) -> None:
    pipe = _cleaner().stdin
    assert pipe
    with suppress(BrokenPipeError):  # A cleaner that was killed must not fail the work.
        pipe.write(os.fsencode(path) + b"\0")


def clear_abandoned_folders() -> None:
    """For processes that died together with their cleaners, as in a power cut."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        owner = folder.name.removeprefix(_PREFIX).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            # The owner may be alive in another container, where its process id is another.
            with suppress(OSError), FileLock(folder / _IN_USE, timeout=0):
                shutil.rmtree(folder, ignore_errors=True)


@cache
def _cleaner() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _CLEANER],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

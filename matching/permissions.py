"""Stores and exports hold personal data, so other users of the machine may not read them."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import IO

_DEFAULT_ACL = "system.posix_acl_default"


def create_private(path: Path) -> IO[bytes]:
    """Opens a file to write. One that exists keeps the permissions that its owner gave it."""
    mode = 0o660 if _is_set_up_for_a_group(path.parent) else 0o600
    return open(path, "wb", opener=lambda name, flags: os.open(name, flags, mode))


def make_private(folder: Path) -> None:
    """A folder that is closed to other users already is as its owner wants it."""
    mode = stat.S_IMODE(folder.stat().st_mode)
    if mode & stat.S_IRWXO:
        closed = stat.S_IRWXO if _is_set_up_for_a_group(folder) else stat.S_IRWXO | stat.S_IRWXG
        with suppress(OSError):  # It is another user's, or on a mount that has no permissions.
            folder.chmod(mode & ~closed)


def _is_set_up_for_a_group(folder: Path) -> bool:
    """What is made in it takes its group, or its access list."""
    with suppress(OSError, AttributeError):  # Only Linux has these lists.
        return bool(os.getxattr(folder, _DEFAULT_ACL))
    return bool(folder.stat().st_mode & stat.S_ISGID)

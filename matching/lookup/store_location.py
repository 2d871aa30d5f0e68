"""Where a store that is served lies. One that is not a local folder is served from a copy."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlparse

from matching.errors import MatchlakeError
from matching.lookup.answering import Lookup
from matching.lookup.following import Follower

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from matching.store.local_copy import LocalCopy


def open_lookup(store: str | os.PathLike[str], spark: SparkSession | None = None) -> Lookup:
    """Opens a store for lookups and writes. Each sees the latest run.

    A store in a catalog or an object store needs an engine, is seen as it was a few seconds ago,
    and takes no writes.
    """
    if folder := _local_folder(store):
        return Lookup(Follower(folder))
    copy = _copy(str(store), spark)
    return Lookup(Follower(copy.folder, refresh=copy.refresh))


def store_folder(store: str | os.PathLike[str]) -> Path:
    """The folder to serve. If that is a copy, this process keeps it up to date from now on."""
    if folder := _local_folder(store):
        return folder
    copy = _copy(str(store), None)
    copy.follow()
    return copy.folder


def _copy(location: str, spark: SparkSession | None) -> LocalCopy:
    from matching.store.local_copy import open_copy  # It loads an engine.

    return open_copy(location, spark)


def _local_folder(store: str | os.PathLike[str]) -> Path | None:
    location = os.fspath(store) if isinstance(store, os.PathLike) else store
    if not isinstance(location, str):
        raise MatchlakeError(f"A lookup needs the location of a store, not {type(store).__name__}.")
    address = urlparse(location)
    if address.scheme == "file" and address.netloc in ("", "localhost"):
        location = unquote(address.path)
    elif len(address.scheme) > 1:  # One letter is a Windows drive.
        return None
    return Path(location).expanduser().absolute()

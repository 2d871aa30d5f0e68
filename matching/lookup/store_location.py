"""Where a store that is served lies."""

import os
from pathlib import Path
from urllib.parse import unquote, urlparse

from matching.errors import MatchlakeError


def store_folder(store: str | os.PathLike[str]) -> Path:
    location = os.fspath(store) if isinstance(store, os.PathLike) else store
    if not isinstance(location, str):
        raise MatchlakeError(
            f"A lookup needs the path of a store's local folder, not {type(store).__name__}."
        )
    address = urlparse(location)
    if address.scheme == "file" and address.netloc in ("", "localhost"):
        location = unquote(address.path)
    elif len(address.scheme) > 1:  # One letter is a Windows drive.
        raise MatchlakeError(
            "A lookup reads a store in a local folder, not in a catalog or an object store. "
            "Mount the store, or copy its folder to this machine."
        )
    return Path(location).expanduser().absolute()

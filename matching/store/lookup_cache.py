"""Where the indexes for lookups lie: in the user's cache, as a lookup never writes to a store."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from filelock import FileLock

from matching.engine.jars import cache_folder
from matching.errors import MatchlakeError
from matching.store.run_rows import Run

# Within an index, the folder of what waiting writes change in it.
OVERLAYS = "overlays"

_STORE_PATH = "store"


class LookupCache:
    """One store's indexes, each in a folder named after its run."""

    def __init__(self, store: Path) -> None:
        self._store = os.fsencode(store.resolve())
        self.folder = cache_folder() / "lookup" / sha256(self._store).hexdigest()[:24]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Whoever builds, opens or removes an index holds this."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise MatchlakeError(
                f"The index for lookups cannot be kept in {self.folder}: {error.strerror}. "
                "Set MATCHLAKE_CACHE to a folder that you may write to."
            ) from None
        with FileLock(self.folder / "lock"):
            (self.folder / _STORE_PATH).write_bytes(self._store)
            yield

    def folder_of(self, run: Run) -> Path:
        return self.folder / run.folder_name

    def remove_all_but(self, run: Run) -> None:
        for folder in set(self.folder.glob("run-*")) - {self.folder_of(run)}:
            shutil.rmtree(folder)

    def remove_those_of_deleted_stores(self) -> None:
        for note in self.folder.parent.glob(f"*/{_STORE_PATH}"):
            with suppress(OSError):
                if (store := note.read_bytes()) and not os.path.exists(store):
                    shutil.rmtree(note.parent)


def copy_folder(location: str) -> Path:
    """Where lookups keep their copy of a store that is not a local folder."""
    return cache_folder() / "copies" / sha256(location.rstrip("/").encode()).hexdigest()[:24]

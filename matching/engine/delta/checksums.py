"""The checksums of a local table's data files. A flipped bit can leave a file readable."""

import json
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_BLOCK_BYTES = 2**20


class Checksums:
    """They are kept in a file beside the table. A data file that is not listed passes."""

    def __init__(self, store: Path, table: str) -> None:
        self._folder, self._file = store / table, store / f".{table}.checksums"

    def note(self, files: Iterable[Path]) -> None:
        """Adds the files that are new, and drops those that are gone."""
        before = self._read()
        known = {name: crc for name, crc in before.items() if (self._folder / name).exists()}
        known |= {name: _crc(path) for path in files if (name := self._name(path)) not in known}
        if known != before:
            partial = self._file.with_suffix(".partial")
            with suppress(OSError):  # The commit stands without them.
                partial.unlink(missing_ok=True)  # It may be another user's.
                partial.write_text(json.dumps(known))
                partial.replace(self._file)

    def changed(self, files: Iterable[Path]) -> Path | None:
        known = self._read()
        listed = (path for path in files if self._name(path) in known)
        return next((path for path in listed if _crc(path) != known[self._name(path)]), None)

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()

    def _read(self) -> dict[str, int]:
        try:
            return dict(json.loads(self._file.read_bytes()))
        except (OSError, ValueError):
            return {}


def _crc(path: Path) -> int:
    crc = 0
    with path.open("rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            crc = zlib.crc32(block, crc)
    return crc

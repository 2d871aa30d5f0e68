"""The log of a Delta table in a local folder, read with no engine, to compare it with the folder.

An engine believes the log: it reads a commit that has lost lines as a smaller table, and a table
that has lost its newest commit as the version before.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from matching.engine.delta.checksums import Checksums
from matching.errors import StoreDamagedError

NO_VERSION = -1
# The folder of a store that holds a folder of tables for each grouping.
GROUPINGS = "groupings"

# A checksum or a checkpoint is written after its commit, and so proves that there was one.
_OF_A_VERSION = re.compile(r"(\d{20})\.(?:json|crc|checkpoint\.parquet)")

Action = dict[str, Any]


class DeltaLog:
    """A table that no run pins has a receipt: a file beside it that names its newest commit."""

    def __init__(self, store: Path, table: str) -> None:
        self._store, self._folder = store, store / table
        self._log = self._folder / "_delta_log"
        self._receipt = store / f".{table}.receipt"
        self._checksums = Checksums(store, table)

    def newest(self) -> int:
        # In this order, so that a commit which is made meanwhile does not look like a lost one.
        receipted, _ = self._read_receipt()
        found = (_OF_A_VERSION.fullmatch(path.name) for path in self._log.glob("0*"))
        listed = [int(one[1]) for one in found if one]
        newest = max([receipted, *listed])
        if newest != NO_VERSION and not self._commit(newest).exists():
            raise self._damaged(self._commit(newest), "is missing")
        return newest

    def files(self, version: int) -> dict[Path, int]:
        """The data files of a version, with their sizes as the log has them."""
        return {self._folder / unquote(one["path"]): one["size"] for one in self._added(version)}

    def schema(self, version: int) -> dict[str, Any]:
        """The columns of a version, as Delta describes them."""
        return dict(json.loads(self._metadata(version)["schemaString"]))

    def properties(self) -> dict[str, str]:
        return dict(self._metadata(self.newest())["configuration"] or {})

    def is_plain(self, version: int) -> bool:
        """Whether the files hold just the table's rows, with its columns' names and types."""
        described = self._metadata(version)
        # Delta notes a column's mapping, and its earlier types, in its metadata.
        return not (
            described.get("partitionColumns")
            or '"delta.' in described["schemaString"]
            or any(one.get("deletionVector") for one in self._added(version))
        )

    def _added(self, version: int) -> list[Action]:
        checkpoints = (int(path.name[:20]) for path in self._log.glob("0*.checkpoint.parquet"))
        start = max((one for one in checkpoints if one <= version), default=NO_VERSION)
        files = {} if start == NO_VERSION else self._added_at_checkpoint(start)
        for commit in range(start + 1, version + 1):
            actions = self._actions(commit)
            for removed in _of_kind("remove", actions):
                files.pop(removed["path"], None)
            files |= {added["path"]: added for added in _of_kind("add", actions)}
        return list(files.values())

    def _metadata(self, version: int) -> Action:
        for commit in range(version, NO_VERSION, -1):
            checkpoint = self._log / f"{commit:020}.checkpoint.parquet"
            actions = (
                pq.read_table(checkpoint, columns=["metaData"]).drop_null().to_pylist()
                if checkpoint.exists()
                else self._actions(commit)
            )
            if found := _of_kind("metaData", actions):
                return found[-1]
        raise self._damaged(self._commit(0), "has lost lines")

    def mark(self, version: int) -> int | None:
        """A quick sign that a version is the newest, which differs for a table made anew."""
        with suppress(OSError):
            if not self._commit(version + 1).exists():
                return self._commit(version).stat().st_mtime_ns
        return None

    def check(self, version: int, thorough: bool = False) -> list[Path]:
        """The data files of a version, once it is sure that they and its commits are whole."""
        files = self.files(version)
        receipted, count = self._read_receipt()
        if self._lacks_added_files(version):
            raise self._damaged(self._commit(version), "has lost lines")
        if NO_VERSION < receipted <= version and len(self.files(receipted)) != count:
            raise self._damaged(self._commit(receipted), "has lost lines")
        for path, size in files.items():
            if not path.is_file():
                raise self._damaged(path, "is missing")
            if (found := path.stat().st_size) != size:
                raise self._damaged(path, f"has {found:,} bytes in place of {size:,}")
        # Tables with a receipt are small, and are decoded before the store has checked itself.
        if (thorough or receipted != NO_VERSION) and (changed := self._checksums.changed(files)):
            raise self._damaged(changed, "has changed since it was written")
        return list(files)

    def note_checksums(self, version: int) -> None:
        self._checksums.note(self.files(version))

    def delete_files_but_for(self, versions: Iterable[int]) -> None:
        """Unlike Delta's VACUUM, which begins with a commit, this needs no room on the disk."""
        needed = {path for version in {self.newest(), *versions} for path in self.files(version)}
        # A write that was killed can leave a file whose name goes on after ".parquet".
        for path in set(self._folder.rglob("*.parquet*")) - needed:
            if not any(part[0] in "._" for part in path.relative_to(self._folder).parts):
                path.unlink()
                path.with_name(f".{path.name}.crc").unlink(missing_ok=True)  # Hadoop's.

    def rows(self, version: int) -> int:
        vectors = (one.get("deletionVector") or {} for one in self._added(version))
        rows = -sum(one.get("cardinality", 0) for one in vectors)
        for path in self.check(version):
            try:
                rows += pq.read_metadata(path).num_rows
            except (pa.ArrowInvalid, OSError):
                raise self._damaged(path, "cannot be read as Parquet") from None
        return rows

    def has_changed_since(self, version: int) -> bool:
        """Vacuuming, compacting and setting a property add commits too, but change no row."""
        newest = self.newest()
        if newest <= version:
            return newest < version
        later = (one for commit in range(version, newest) for one in self._actions(commit + 1))
        if any((one.get("add") or one.get("remove") or {}).get("dataChange") for one in later):
            return True
        then, now = (
            [(field["name"], field["type"]) for field in self.schema(one)["fields"]]
            for one in (version, newest)
        )
        return then != now

    def recent_notes(self, commits: int) -> list[str | None]:
        """What the writers of the newest commits gave as `userMetadata`."""
        recent = range(self.newest() + 1)[-commits:]
        infos = (one for commit in recent for one in _of_kind("commitInfo", self._actions(commit)))
        return [one.get("userMetadata") for one in infos]

    def write_receipt(self) -> None:
        """Before the first commit, a receipt says that the table is yet to come."""
        version = self.newest()
        # The commit stands without it, and a receipt that is behind or unreadable does no harm.
        with suppress(OSError):
            self._receipt.unlink(missing_ok=True)  # It may be another user's.
            self._receipt.write_text(json.dumps([version, len(self.files(version))]))
            self.note_checksums(version)

    def is_yet_to_come(self) -> bool:
        return self._read_receipt() == (NO_VERSION, 0)

    def is_gone(self) -> bool:
        """Whether data files lie here that no first write, cut short, would explain."""
        has_files = any(self._folder.glob("*.parquet"))
        return has_files and not self._log.exists() and not self.is_yet_to_come()

    def _read_receipt(self) -> tuple[int, int | None]:
        """The version, and the number of its files."""
        try:
            version, files = json.loads(self._receipt.read_bytes())
        except (OSError, ValueError):
            return NO_VERSION, None
        return version, files

    def _lacks_added_files(self, version: int) -> bool:
        """Spark begins a commit with the number of rows that it wrote."""
        actions = self._actions(version)
        figures = (one.get("operationMetrics") or {} for one in _of_kind("commitInfo", actions))
        written = sum(int(one.get("numOutputRows", 0)) for one in figures)
        counts = [json.loads(one.get("stats") or "{}") for one in _of_kind("add", actions)]
        return sum(one.get("numRecords", written) for one in counts) < written

    def _actions(self, version: int) -> list[Action]:
        path = self._commit(version)
        try:
            actions = _parsed(path.read_bytes())
        except FileNotFoundError:
            raise self._damaged(path, "is missing") from None
        except ValueError:
            raise self._damaged(path, "is cut short or garbled") from None
        if not actions:
            raise self._damaged(path, "is empty")
        return actions

    def _added_at_checkpoint(self, version: int) -> dict[str, Action]:
        path = self._log / f"{version:020}.checkpoint.parquet"
        try:
            with pq.ParquetFile(path) as checkpoint:
                actions = checkpoint.read(
                    ["add.path", "add.size", "add.deletionVector"]
                ).to_pylist()
        except (pa.ArrowInvalid, OSError):
            raise self._damaged(path, "cannot be read as Parquet") from None
        return {added["path"]: added for added in _of_kind("add", actions)}

    def _commit(self, version: int) -> Path:
        return self._log / f"{version:020}.json"

    def _damaged(self, path: Path, how: str) -> StoreDamagedError:
        return StoreDamagedError(self._store, [f"{path} {how}"])


@lru_cache(maxsize=256)
def _parsed(commit: bytes) -> list[Action]:
    """A run reads each commit some twenty times. By its bytes, so that damage still shows."""
    return [json.loads(line) for line in commit.splitlines() if line]


def _of_kind(kind: str, actions: list[Action]) -> list[Action]:
    return [action[kind] for action in actions if action.get(kind)]

"""The keyed digests by which a store knows its erased records, read with no engine."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from matching.engine.delta.log import NO_VERSION, DeltaLog
from matching.errors import StoreDamagedError
from matching.store.arrow_tables import newest_table

ERASED_RECORDS, ERASURE_KEY = "erased_records", "erasure_key"


def digest_of(key: str, record: str) -> str:
    return sha256((key + record).encode()).hexdigest()


class ErasedDigests:
    """Of a store in a local folder. It reads the table again whenever that has changed."""

    def __init__(self, store: Path) -> None:
        self._store, self._log = store, DeltaLog(store, ERASED_RECORDS)
        self._version, self._key = NO_VERSION, ""
        self._mark: int | None = None
        self._digests: set[str] = set()

    def among(self, records: Iterable[str]) -> set[str]:
        if self._mark is None or self._log.mark(self._version) != self._mark:
            self._read()
        return {one for one in records if digest_of(self._key, one) in self._digests}

    def _read(self) -> None:
        version = self._log.newest()
        mark = self._log.mark(version)
        if erased := version != NO_VERSION and newest_table(self._store, ERASED_RECORDS):
            if not (keys := newest_table(self._store, ERASURE_KEY)):
                raise StoreDamagedError(self._store, [f'the table "{ERASURE_KEY}" is missing'])
            self._key = keys.read(["key"])["key"][0].as_py()
            self._digests = set(erased.read(["digest"])["digest"].to_pylist())
        self._version, self._mark = version, mark

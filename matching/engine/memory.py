"""Whether a run fits this machine's memory, which is all that the embedded engine has."""

import glob
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from matching.errors import NeedsSparkError

_CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")
# The peak for each byte of values, from the benchmark's million and ten million. The first bytes
# cost more, as they fill the engine's buffers.
_FIRST_BYTES = 200 * 2**20
_PEAK_FOR_A_FIRST_BYTE = 14
_PEAK_FOR_A_LATER_BYTE = 7
# About how many bytes of values a byte of such a file holds.
_PACKING = {".gz": 4, ".xlsx": 2, ".xlsm": 2, ".xlsb": 2, ".ods": 2}
_SAMPLED_ROWS = 1000


def machine_memory() -> int:
    """In bytes; a container's limit, where that is lower."""
    total = psutil.virtual_memory().total
    if _CONTAINER_MEMORY.is_file() and (limit := _CONTAINER_MEMORY.read_text().strip()).isdigit():
        return min(total, int(limit))
    return total


def require_memory(value_bytes: int) -> None:
    first = min(value_bytes, _FIRST_BYTES)
    needed = first * _PEAK_FOR_A_FIRST_BYTE + (value_bytes - first) * _PEAK_FOR_A_LATER_BYTE
    if needed > (memory := machine_memory()):
        raise NeedsSparkError(
            f"these records would take about {needed / 2**30:,.1f} GB of memory, and this machine "
            f"has {memory / 2**30:,.1f}"
        )


def value_bytes_at(location: str) -> int:
    """An estimate for a local file, folder or pattern."""
    local = os.path.expanduser(location.removeprefix("file:"))
    places = map(Path, [local] if os.path.exists(local) else glob.glob(local, recursive=True))
    files = (file for place in places for file in (place, *place.rglob("*")) if file.is_file())
    return value_bytes_in(file for file in files if "_delta_log" not in file.parts)


def value_bytes_in(files: Iterable[Path], without_prefix: str | None = None) -> int:
    """`without_prefix` leaves out the Parquet columns whose names start with it."""
    return sum(
        _parquet_bytes(file, without_prefix)
        if file.suffix in (".parquet", ".pq")
        else file.stat().st_size * _PACKING.get(file.suffix.lower(), 1)
        for file in files
    )


def _parquet_bytes(file: Path, without_prefix: str | None) -> int:
    with suppress(OSError, pa.ArrowException), pq.ParquetFile(file) as parquet:
        names = parquet.schema_arrow.names
        wanted = [
            name for name in names if not (without_prefix and name.startswith(without_prefix))
        ]
        sample = next(parquet.iter_batches(_SAMPLED_ROWS, columns=wanted), None)
        return sample.nbytes * parquet.metadata.num_rows // len(sample) if sample else 0
    return 0  # It is damaged, which the run will say.

"""The time to check and read a plain CSV file on the embedded engine."""

import tempfile
import time
from pathlib import Path

from pyspark.sql import functions as F

import matching
from matching.sources.reading import read_source


def reading(rows: int = 1_000_000) -> None:
    """Check and read a plain CSV file of nine columns, on the embedded engine."""
    spark = matching.embedded_session()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "people.csv")
        with path.open("w", encoding="utf-8") as file:
            file.write("id,first,last,street,city,zip,phone,email,born\n")
            file.writelines(
                f'{n},Ann{n % 997},Müller{n % 9973},"{n % 900} Elm St, Apt 3",Boston,'
                f"{n % 99999:05},617555{n % 9999:04},ann{n}@example.org,1980-02-01\n"
                for n in range(rows)
            )
        started, cpu = time.perf_counter(), time.process_time()
        frame = read_source(spark, str(path))
        checked = time.perf_counter()
        counts = frame.agg(*(F.count(name).alias(name) for name in frame.columns)).collect()[0]
        ended = time.perf_counter()
    assert set(counts) == {rows}
    print(
        f"{rows:,} rows: checked in {checked - started:.2f} s, read in {ended - checked:.2f} s, "
        f"with {time.process_time() - cpu:.2f} s of processor time"
    )

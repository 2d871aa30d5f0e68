"""Finding a table's header under its title, and making column names of it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pyspark.sql import DataFrame

from matching.errors import MatchlakeError

MAX_COLUMNS = 2_000
SAMPLE_ROWS = 50
HEADER_ADVICE = "If the header is on another line, name it with --read header_row=N."

NumberedRow = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    """Where the table is in a CSV file or a sheet."""

    header_row: int
    names: tuple[str, ...]
    # The number of a last row that looks like a footer. Files may differ in it and be read alike.
    footer_row: int | None = field(default=None, compare=False, kw_only=True)


def is_blank(cells: Iterable[str]) -> bool:
    return not "".join(cells).strip(" \t")


def find_header(sample: Sequence[NumberedRow]) -> NumberedRow:
    """The first row that is no title. A title fills two cells at most, and under half a row."""
    width = Counter(len(cells) for _, cells in reversed(sample)).most_common(1)[0][0]
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in sample]
    width = min(width, max(filled))
    rows = zip(sample, filled, strict=True)
    return next(row for row, count in rows if count > 2 or 2 * count >= width)


def used_width(cells: Sequence[str]) -> int:
    """The number of cells up to the last that is not blank."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def column_names(cells: Sequence[str], where: str, advice: str = HEADER_ADVICE) -> tuple[str, ...]:
    """Trimmed names; a column without one is `column_N`."""
    if len(cells) > MAX_COLUMNS:
        raise MatchlakeError(
            f"{where} has {len(cells):,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Leave out those that the policy does not need."
        )
    names = tuple(cell.strip() or f"column_{n}" for n, cell in enumerate(cells, 1))
    positions: dict[str, int] = {}
    for position, name in enumerate(names, 1):
        # Spark and Delta take names that differ only in case for the same.
        if (first := positions.setdefault(name.lower(), position)) != position:
            raise MatchlakeError(
                f'{where}: columns {first} and {position} are both named "{name}". '
                f"Rename one. {advice}".strip()
            )
    return names


def with_clean_names(frame: DataFrame, where: str) -> DataFrame:
    columns = frame.columns
    names = column_names(columns, where, advice="")
    return frame if list(names) == columns else frame.toDF(*names)

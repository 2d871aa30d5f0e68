"""An Excel workbook of one sheet, whose text cells are never formulas, links or numbers."""

import datetime as dt
import math
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from matching.engine.temporary_files import private_folder
from matching.errors import MatchlakeError

MAX_ROWS = 1_048_575  # under the header
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767
_EXACT_DIGITS = 15
_ADVICE = "Export to .csv or .parquet instead."


def check_fits_sheet(rows: int, columns: int) -> None:
    for count, limit, what in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise MatchlakeError(
                f"The export has {count:,} {what}, and an Excel sheet holds {limit:,}. {_ADVICE}"
            )


def write_workbook(
    names: Sequence[str], batches: Iterable[pa.RecordBatch], stream: IO[bytes]
) -> None:
    # A workbook is written out of order, which a mounted bucket or a Volume refuses. So it is
    # built in a scratch folder.
    with tempfile.TemporaryDirectory(dir=private_folder()) as scratch:
        built = Path(scratch, "workbook.xlsx")
        settings = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        try:
            with Workbook(built, settings) as workbook:
                sheet = _Sheet(workbook, names)
                for batch in batches:
                    for values in zip(*(one.to_pylist() for one in batch.columns), strict=True):
                        sheet.append(values)
        except FileCreateError as error:
            raise MatchlakeError(
                f"Cannot build the workbook in {tempfile.gettempdir()}: {error}. "
                "Make room there, or set TMPDIR to another folder."
            ) from None
        with built.open("rb") as whole:
            shutil.copyfileobj(whole, stream)


class _Sheet:
    def __init__(self, workbook: Workbook, names: Sequence[str]) -> None:
        self.names = names
        self.row = 0
        self.cells = workbook.add_worksheet()
        self.date_formats = {
            dt.date: workbook.add_format({"num_format": "yyyy-mm-dd"}),
            dt.datetime: workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        self.cells.set_column(0, len(names) - 1, 19)
        self.cells.set_row(0, None, workbook.add_format({"bold": True}))
        self.cells.freeze_panes(1, 0)
        self.append(names)

    def append(self, values: Iterable[Any]) -> None:
        for column, value in enumerate(values):
            if isinstance(value, str):
                self._write_text(column, value)
            elif value is not None:
                self._write_typed(column, value)
        self.row += 1

    def _write_typed(self, column: int, value: Any) -> None:
        if isinstance(value, bool):
            self.cells.write_boolean(self.row, column, value)
        elif isinstance(value, dt.date):
            if (value.year, value.month) < (1900, 3):  # Excel's calendar is wrong before this
                self._write_text(column, str(value))
            else:
                self.cells.write_datetime(self.row, column, value, self.date_formats[type(value)])
        elif _excel_holds(value):
            self.cells.write_number(self.row, column, float(value))
        else:
            self._write_text(column, f"{value:f}" if isinstance(value, Decimal) else str(value))

    def _write_text(self, column: int, text: str) -> None:
        if len(text) > MAX_CELL_LENGTH:
            raise MatchlakeError(
                f'Row {self.row + 1}, column "{self.names[column]}" has {len(text):,} '
                f"characters, and an Excel cell holds {MAX_CELL_LENGTH:,}. {_ADVICE}"
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would copy this into the sheet as XML; in pieces, it is escaped.
            self.cells.write_rich_string(self.row, column, text[0], text[1], text[2:])
        else:
            self.cells.write_string(self.row, column, text)


def _excel_holds(number: int | float | Decimal) -> bool:
    if isinstance(number, float):
        return math.isfinite(number)
    if isinstance(number, int):
        return abs(number) < 10**_EXACT_DIGITS
    return Decimal(f"{number:.{_EXACT_DIGITS}g}") == number

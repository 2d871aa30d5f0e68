"""One sheet of a workbook, as rows of text."""

import datetime as dt
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from matching.errors import MatchlakeError, suggest
from matching.sources.footers import is_footer
from matching.sources.headers import (
    SAMPLE_ROWS,
    Layout,
    NumberedRow,
    column_names,
    find_header,
    is_blank,
    used_width,
)
from matching.sources.options import ReadOptions

# Such as 00000 for a postal code, or 000\-00\-0000.
_DIGITS_FORMAT = re.compile(r'00[0\\" -]*')

# The texts of some cells, by row from 1 and by column from 0.
Shown = dict[int, dict[int, str]]


@dataclass(frozen=True)
class SheetLayout(Layout):
    sheet: str
    first_column: int


def inspect_sheet(path: str, stream: IO[bytes], options: ReadOptions) -> SheetLayout | None:
    if not stream.read(1):
        return None
    try:
        workbook = _open(stream)
        sheet = _choose_sheet(path, workbook, options.sheet)
        rows = [] if sheet is None else list(_rows(workbook, sheet, {}))
    except CalamineError as error:
        raise MatchlakeError(
            f"{path} cannot be opened as a workbook ({error}). Save it again without a "
            "password; if it is really text, add --read format=csv."
        ) from None
    if sheet is None or not rows:
        return None
    where = f'{path}, sheet "{sheet}", row'
    if options.header_row and options.header_row not in dict(rows):
        raise MatchlakeError(f"{where} {options.header_row}: header_row names an empty row.")
    header_row = options.header_row or find_header(rows[:SAMPLE_ROWS])[0]
    table = [cells for number, cells in rows if number >= header_row]
    start = min(next((n for n, cell in enumerate(cells) if cell.strip()), 0) for cells in table)
    names = column_names(table[0][start : max(map(used_width, table))], f"{where} {header_row}")
    footer_row = rows[-1][0] if len(table) > 1 and is_footer(table[-1][start:]) else None
    return SheetLayout(header_row, names, sheet, start, footer_row=footer_row)


def sheet_rows(path: str, stream: IO[bytes], layout: SheetLayout) -> Iterator[list[str]]:
    padded = _padded_numbers(stream, layout.sheet)
    for number, cells in _rows(_open(stream), layout.sheet, padded):
        if number > layout.header_row:
            yield cells[layout.first_column :]


def _padded_numbers(stream: IO[bytes], sheet: str) -> Shown:
    """The numbers that their format shows with leading zeros, as codes are.

    Only openpyxl reads formats. It is far slower, so it is spared a workbook that has no such one.
    """
    styles = zipfile.is_zipfile(stream) and zipfile.Path(stream, "xl/styles.xml")
    if not (styles and styles.exists() and b'formatCode="00' in styles.read_bytes()):
        return {}
    import openpyxl

    found: Shown = defaultdict(dict)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They concern what saving it again would lose.
        cells = openpyxl.load_workbook(stream, read_only=True, data_only=True)[sheet]
        cells.reset_dimensions()
        for cell in chain.from_iterable(cells.iter_rows()):
            if type(cell.value) is int and _DIGITS_FORMAT.fullmatch(cell.number_format):
                digits = cell.number_format.count("0")
                found[cell.row][cell.column - 1] = str(cell.value).zfill(digits)
    return found


def _open(stream: IO[bytes]) -> CalamineWorkbook:
    stream.seek(0)
    return CalamineWorkbook.from_filelike(stream)


def _choose_sheet(path: str, workbook: CalamineWorkbook, wanted: str | None) -> str | None:
    sheets = [s for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        for sheet in sheets:
            if sheet.name.strip().casefold() == wanted.strip().casefold():
                return sheet.name
        nearest = suggest(wanted, [sheet.name for sheet in sheets])
        raise MatchlakeError(f'{path} has no sheet "{wanted}". {nearest}')
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if len(names) > 1:
        heights = {name: workbook.get_sheet_by_name(name).height for name in names}
        names = [name for name in names if heights[name]]
        if len(names) > 1:
            raise MatchlakeError(
                f"{path} has data on several sheets: {', '.join(names)}. "
                f"Choose one, as in --read sheet={max(names, key=heights.__getitem__)!r}."
            )
    return names[0] if names else None


def _rows(workbook: CalamineWorkbook, name: str, shown: Shown) -> Iterator[NumberedRow]:
    """The rows that are not empty, numbered as Excel shows them."""
    sheet = workbook.get_sheet_by_name(name)
    top, left = sheet.start or (0, 0)
    for number, values in enumerate(sheet.to_python(skip_empty_area=True), top + 1):
        cells = [value if isinstance(value, str) else _as_text(value) for value in values]
        for place, text in shown.get(number, {}).items():
            cells[place - left] = text
        if not is_blank(cells):
            yield number, cells


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        if value.is_integer() and abs(value) <= 2**53:
            return str(int(value))
        # Excel shows 15 digits; any beyond are the noise of binary fractions.
        return format(Decimal(f"{value:.15g}"), "f")
    if isinstance(value, dt.datetime) and value.time() == dt.time():
        return str(value.date())
    return str(value)

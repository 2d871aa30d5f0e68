"""Label files, as people save them."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from matching.errors import MatchlakeError
from matching.labels.exact_ids import EXACT_IDS, may_become, unpack
from matching.labels.pairs import DIFFERENT, MATCH, UNSURE
from matching.store.table_names import ENDS

READ_COLUMNS = (*ENDS, "label", EXACT_IDS)
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")

_REQUIRED = ("left_id", "right_id", "label")
_DELIMITERS = ",;\t|"
_SPELLINGS = {
    MATCH: ("match", "m", "yes", "y", "true", "1", "1.0", "same"),
    DIFFERENT: ("different", "d", "no", "n", "false", "0", "0.0", "no match", "non-match"),
    UNSURE: ("unsure", "u", "?", "maybe", "not sure"),
}
_LABELS = {spelling: label for label, own in _SPELLINGS.items() for spelling in own}

_NumberedRow = tuple[int, Sequence[str]]


@dataclass(frozen=True)
class LabelRow:
    """Each end is a source, which may be empty, and an id. `where` names the file and the row."""

    where: str
    left: tuple[str, str]
    right: tuple[str, str]
    label: str | None


def read_label_file(path: Path) -> list[LabelRow]:
    try:
        content = path.read_bytes()
        is_text = path.suffix.lower() in (".csv", ".tsv", ".txt")
        return _label_rows(
            str(path), _text_rows(path, content) if is_text else _sheet_rows(content)
        )
    except OSError as error:
        raise MatchlakeError(f"Cannot read {path}: {error.strerror}.") from None
    except CalamineError as error:
        raise MatchlakeError(f"{path} cannot be opened as a workbook ({error}).") from None


def read_label_table(name: str, table: pd.DataFrame) -> list[LabelRow]:
    cells = ([_text(value) for value in row] for row in table.itertuples(index=False))
    return _label_rows(name, enumerate([list(map(str, table.columns)), *cells]))


def column_name(header: str) -> str:
    return header.strip(" \t\ufeff").casefold().replace(" ", "_")


def _text_rows(path: Path, content: bytes) -> Iterator[_NumberedRow]:
    # The records' values are not read back, so their encoding does not matter. An id that it
    # damages names no record, and is reported.
    text = content.decode("utf-8-sig", errors="replace")
    header = next((line for line in text.splitlines() if "left_id" in column_name(line)), "")
    delimiter = max(_DELIMITERS, key=header.count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        raise MatchlakeError(
            f"{path}, row {number + 1}: a quoted value does not end where it should ({error})."
        ) from None


def _sheet_rows(content: bytes) -> Iterator[_NumberedRow]:
    """Of every sheet that has the header, so that notes may be kept on others."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    for name in workbook.sheet_names:
        values = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
        rows = [[_text(value) for value in row] for row in values]
        if any(map(_is_header, rows)):
            yield from enumerate(rows, 1)


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if pd.isna(value) is True else str(value)  # type: ignore[call-overload]


def _is_header(cells: Sequence[str]) -> bool:
    return set(_REQUIRED) <= set(map(column_name, cells))


def _label_rows(name: str, rows: Iterable[_NumberedRow]) -> list[LabelRow]:
    """What stands above the header is a title. A header may recur, where files were joined."""
    header: list[str] = []
    found = []
    for number, cells in rows:
        where = f"{name}, row {number}"
        if _is_header(cells):
            header = list(map(column_name, cells))
            for twice in (one for one in READ_COLUMNS if header.count(one) > 1):
                raise MatchlakeError(f'{where}: two columns are named "{twice}". Keep one.')
            continue
        named = dict.fromkeys(READ_COLUMNS, "") | dict(zip(header, cells, strict=False))
        if any(named[one].strip() for one in _REQUIRED):
            found.append(_label_row(where, named))
    if not header:
        raise MatchlakeError(
            f"{name} has no header with the columns left_id, right_id and label. A label file "
            "needs all three, and is saved as .xlsx or as CSV in UTF-8."
        )
    return found


def _label_row(where: str, cells: dict[str, str]) -> LabelRow:
    spelling = cells["label"].strip()
    if spelling and spelling.casefold() not in _LABELS:
        raise MatchlakeError(
            f'{where}: "{spelling}" is no label. Write match, different or unsure (or y, n or ?), '
            "or leave the cell empty."
        )
    parts = [cells[name] for name in ENDS]
    if exact := unpack(cells[EXACT_IDS]):
        for name, own, shown in zip(ENDS, exact, parts, strict=True):
            if own and shown.strip() and not may_become(own, shown):
                raise MatchlakeError(
                    f'{where}: {name} is "{shown}", but the row was drawn with "{own}". Sort whole '
                    f"rows only. If you meant another record, empty the row's {EXACT_IDS} cell."
                )
        parts = exact
    left, right = (parts[0].strip(), parts[1]), (parts[2].strip(), parts[3])
    for name, (_, record_id) in (("left_id", left), ("right_id", right)):
        if not record_id.strip():
            raise MatchlakeError(f"{where}: {name} is empty. Name both records, or delete the row.")
    return LabelRow(where, left, right, _LABELS.get(spelling.casefold()))

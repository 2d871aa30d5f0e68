"""One CSV file: its dialect, its header, and whether its rows are sound.

Python's strict `csv` reader says what a file means. A *plain* file is one that Spark's reader
takes the same way and can split: UTF-8, the header first, and one whole row on each line.
"""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pa_csv

from matching.errors import MatchlakeError
from matching.sources.footers import is_footer
from matching.sources.formula_marks import SIGN_OF_A_MARK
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
from matching.sources.text import ENCODING_ADVICE, MAX_LINE_LENGTH, is_utf8, text_lines
from matching.wording import counted

_DELIMITERS = ",;\t|"
_BLOCK_BYTES = 2**20
_EXCELS_HINT = re.compile(rf'"?sep=([{_DELIMITERS}])"?\s*', re.IGNORECASE)


@dataclass(frozen=True)
class CsvLayout(Layout):
    encoding: str
    delimiter: str
    quotes: str
    padded: bool  # a space follows each delimiter, and is no part of the value
    plain: bool
    may_have_marks: bool = field(default=False, compare=False)


def inspect_csv(path: str, stream: IO[bytes], options: ReadOptions) -> CsvLayout | None:
    """The file's layout, once every row is known to fit it; None if it has no header."""
    layout = sniff(path, stream, options)
    if layout is None:
        return None
    layout = replace(layout, may_have_marks=_may_have_marks(stream))
    if layout.plain and (last := _last_plain_line(stream, layout)):
        number, line = last
        has_footer = number > layout.header_row and is_footer_line(line, layout)
        return replace(layout, footer_row=number if has_footer else None)
    # Nameless columns at the right edge are left by trailing delimiters, unless they hold values.
    width = len(layout.names)
    while width and layout.names[width - 1] == f"column_{width}":
        width -= 1
    row: NumberedRow = (0, [])
    for row in _numbered_rows(path, stream, layout):
        if width < len(row[1]):
            width = max(width, used_width(row[1]))
    footer_row = row[0] if is_footer(row[1]) else None
    return replace(layout, names=layout.names[: width or None], plain=False, footer_row=footer_row)


def is_footer_line(line: bytes, layout: CsvLayout) -> bool:
    reader = _reader([line.decode()], layout.delimiter, layout.quotes, padded=False, strict=False)
    return is_footer(next(reader, []))


def sniff(path: str, stream: IO[bytes], options: ReadOptions) -> CsvLayout | None:
    """The layout that the first lines suggest. `plain` holds for those lines alone."""
    first = options.header_row or 1
    numbered = enumerate(text_lines(path, stream, options.encoding), 1)
    head = list(_until_enough(line for number, line in numbered if number >= first))
    if head and "\0" in head[0]:
        raise MatchlakeError(
            f"{path}:{first}: this is not {options.encoding} text. {ENCODING_ADVICE}"
        )
    if options.header_row and is_blank(line.strip() for line in head[:1]):
        if stream.tell() == 0:
            return None
        raise MatchlakeError(f"{path}:{first}: header_row names a line that holds nothing.")
    delimiter = options.delimiter
    if head and not options.header_row and (named := _EXCELS_HINT.fullmatch(head[0])):
        first, head, delimiter = 2, head[1:], delimiter or named[1]
    delimiter = delimiter or _likeliest_delimiter(path, head, options)
    sample = _sample(head, delimiter, options.quotes)
    if not sample:
        return None
    offset, cells = sample[0] if options.header_row else find_header(sample)
    row = first + offset - 1
    raw = head[offset - 1].split(delimiter)
    padded = len(raw) > 1 and all(cell.startswith(" ") for cell in raw[1:])
    simple = is_utf8(options.encoding) and delimiter in _DELIMITERS and not padded
    plain = simple and options.quotes == "doubled" and row == 1 and bool(cells[-1].strip())
    names = column_names(cells, f"{path}:{row}")
    return CsvLayout(row, names, options.encoding, delimiter, options.quotes, padded, plain)


def csv_rows(path: str, stream: IO[bytes], layout: CsvLayout) -> Iterator[list[str]]:
    """The rows under the header, but for empty ones. Each is as wide as the header."""
    return (cells for _, cells in _numbered_rows(path, stream, layout))


def plain_rows(lines: bytes, layout: CsvLayout, names: list[str]) -> pa.Table:
    """As `csv_rows`, for whole lines of a plain file, and far faster. Empty cells are null."""
    table = pa_csv.read_csv(
        # After a line break, Arrow takes no character of a value for a byte-order mark.
        pa.BufferReader(b"\n" + lines),
        pa_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(lines) + 2),
        pa_csv.ParseOptions(delimiter=layout.delimiter),
        pa_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    filled = pa.scalar(False)
    for cells in table.columns:
        filled = pc.or_(filled, pc.not_equal(pc.ascii_trim(cells, " \t"), "").fill_null(False))
        if pc.all(filled).as_py():
            return table
    return table.filter(filled)


def _numbered_rows(path: str, stream: IO[bytes], layout: CsvLayout) -> Iterator[NumberedRow]:
    skipped = layout.header_row - 1
    lines = islice(text_lines(path, stream, layout.encoding), skipped, None)
    reader = _reader(lines, layout.delimiter, layout.quotes, layout.padded, strict=True)
    line = layout.header_row
    try:
        width = len(next(reader))
        line = skipped + reader.line_num + 1
        for cells in reader:
            if not is_blank(cells):
                if len(cells) != width:
                    raise MatchlakeError(_ragged(f"{path}:{line}", len(cells), width, layout))
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise MatchlakeError(
            f"{path}:{line}: a quoted value in this row does not end where it should ({error}). "
            'Close the quote. If the file writes a quote inside a value as \\", as Spark does, add '
            "--read quotes=backslash; if it never quotes values, --read quotes=none."
        ) from None


def plain_row_pattern(layout: CsvLayout, possessive: bool = False) -> str:
    """A regular expression for a line of a plain file. Java needs it possessive; RE2 cannot be."""
    delimiter = re.escape(layout.delimiter).replace("\\\t", r"\t")
    many = "*+" if possessive else "*"
    quoted = rf'(?:"[^"\r\n\x00]{many}"){"++" if possessive else "+"}'
    bare = rf'[^"{delimiter}\r\n\x00][^{delimiter}\r\n\x00]{many}'
    cell = f"(?:{quoted}|{bare})?{'+' if possessive else ''}"
    if possessive:
        return f"(?:{cell}(?:{delimiter}{cell}){{{len(layout.names) - 1}}}+)?"
    return f"(?:{delimiter.join([cell] * len(layout.names))})?"


def _may_have_marks(stream: IO[bytes]) -> bool:
    stream.seek(0)
    blocks = iter(lambda: stream.read(_BLOCK_BYTES) + stream.readline(MAX_LINE_LENGTH), b"")
    return any(re.search(SIGN_OF_A_MARK.encode(), block) for block in blocks)


def _last_plain_line(stream: IO[bytes], layout: CsvLayout) -> tuple[int, bytes] | None:
    """The number and bytes of the last line that holds anything; None if any line is not plain."""
    row = plain_row_pattern(layout)
    pattern = rf"\A(?:{row}\r?\n)*{row}\z"
    stream.seek(0)
    if stream.read(3) != codecs.BOM_UTF8:
        stream.seek(0)
    lines, last = 0, (1, b"")
    while block := stream.read(_BLOCK_BYTES):
        block += stream.readline(MAX_LINE_LENGTH - _BLOCK_BYTES)
        if len(block) == MAX_LINE_LENGTH:
            return None
        try:
            block.decode()
        except UnicodeDecodeError:
            return None
        if not pc.match_substring_regex(pa.scalar(block), pattern).as_py():
            return None
        lines += block.count(b"\n")
        if end := len(block.rstrip(f'{layout.delimiter}" \t\r\n'.encode())):
            tail = block[block.rfind(b"\n", 0, end) + 1 :]
            last = lines + 1 - tail.count(b"\n"), tail.partition(b"\n")[0]
    return last


def _until_enough(lines: Iterable[str]) -> Iterator[str]:
    """Lines until enough of them hold more than delimiters."""
    wanted = SAMPLE_ROWS
    for line in lines:
        yield line
        wanted -= bool(line.strip(_DELIMITERS + ' "\r\n'))
        if not wanted:
            return


def _likeliest_delimiter(path: str, head: list[str], options: ReadOptions) -> str:
    """The one under which most rows are as wide as a header of several columns."""
    ranks = {}
    for delimiter in _DELIMITERS:
        if sample := _sample(head, delimiter, options.quotes):
            line, header = sample[0] if options.header_row else find_header(sample)
            widths = [len(cells) for number, cells in sample if number >= line]
            agreeing = widths.count(len(header))
            if len(header) > 1:
                ranks[delimiter] = (2 * agreeing > len(widths), -line, agreeing, len(header))
    best = [delimiter for delimiter, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1:
        raise MatchlakeError(
            f"{path}: the delimiter could be {best[0]!r} or {best[1]!r}. "
            f"Say which, as in --read delimiter={best[1]!r}."
        )
    return best[0] if best else "\t" if ".tsv" in path.lower() else ","


def _sample(head: list[str], delimiter: str, quotes: str) -> list[NumberedRow]:
    reader = _reader(head, delimiter, quotes, padded=True, strict=False)
    rows, line = [], 1
    try:
        for cells in reader:
            if not is_blank(cells):
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error:
        return rows or [(line, head[line - 1].split(delimiter))]  # the strict pass reports it
    return rows


def _reader(lines: Iterable[str], delimiter: str, quotes: str, padded: bool, strict: bool) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    return csv.reader(
        _with_doubled_quotes(lines) if quotes == "backslash" else lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if quotes == "none" else csv.QUOTE_MINIMAL,
        skipinitialspace=padded and delimiter != " ",
        strict=strict,
    )


def _with_doubled_quotes(lines: Iterable[str]) -> Iterator[str]:
    """`csv`'s own escape character would also eat the backslashes of unquoted values."""
    inside = False

    def rewrite(match: re.Match[str]) -> str:
        nonlocal inside
        inside ^= match[0] == '"'
        return {'\\"': '""', "\\\\": "\\"}.get(match[0], match[0]) if inside else match[0]

    return (re.sub(r'\\["\\]|"', rewrite, line) for line in lines)


def _ragged(where: str, found: int, width: int, layout: CsvLayout) -> str:
    return (
        f"{where}: the row has {counted(found, 'value')}, but the header on line "
        f"{layout.header_row} has {width}. Mend the row, quoting any value that holds "
        f"{layout.delimiter!r}. If the header or the delimiter is another, say so, as in "
        "--read header_row=3 or --read delimiter=';'."
    )

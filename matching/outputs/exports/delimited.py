"""CSV in which a spreadsheet finds no formula."""

from collections.abc import Iterable, Sequence
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from matching.sources.formula_marks import marked

# Semicolons and tabs too, since some spreadsheets split a row at them.
_NEEDS_QUOTES = r'[",;\t\r\n]'


def write_csv(names: Sequence[str], batches: Iterable[pa.RecordBatch], stream: IO[bytes]) -> None:
    stream.write(_lines([pa.array([name]) for name in names]))
    for batch in batches:
        stream.write(_lines(batch.columns))
    stream.flush()


def _lines(columns: Sequence[pa.Array]) -> bytes:
    # Joined here because Arrow's own writer puts every text value in quotes.
    rows = pc.binary_join_element_wise(*map(_cells, columns), ",").to_pylist()
    return "".join(f"{row}\n" if row else '""\n' for row in rows).encode()


def _cells(column: pa.Array) -> pa.Array:
    text = column.cast(pa.string()).fill_null("")
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return text
    text = marked(text)
    special = pc.match_substring_regex(text, _NEEDS_QUOTES)
    if special.true_count:
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(special, quoted, text)
    return text

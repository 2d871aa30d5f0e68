"""The apostrophe that keeps a spreadsheet from running a CSV cell: put on, and taken off again."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

# Found in the bytes of any file with a mark, and of few others.
SIGN_OF_A_MARK = r"'[\s=+\-@\x80-\xff]"

_STARTS_A_FORMULA = r"^[\s\p{Z}]*[=+\-@＝＋－＠]"
# With no letters but an exponent's, these can name no function, cell or program.
_NUMBER_OR_PHONE = r"^(?:-+|[+-](?:\d[\d.,]*|[.,]\d+)(?:[eE][+-]?\d+)?|\+[\d(][\d ().\-/]*)$"


def marked(texts: pa.Array) -> pa.Array:
    """A text that already looks marked gets a second mark, so that `unmarked` gives it back."""
    risky = _is_formula(pc.ascii_ltrim(texts, "'"))
    if not risky.true_count:
        return texts
    return pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)


def unmarked(frame: DataFrame) -> DataFrame:
    """In a column with a bare formula nobody has put marks, so its apostrophes are its own."""

    def find_bare(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        bare = {
            n for one in batches for n, own in enumerate(one.columns) if _is_formula(own).true_count
        }
        yield pa.record_batch([pa.array(bare, pa.int32())], ["position"])

    def unmark(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            columns = [own if n in bare else _unmarked(own) for n, own in enumerate(batch.columns)]
            yield pa.record_batch(columns, batch.schema.names)

    plain = frame.toDF(*(f"c{n}" for n in range(len(frame.columns))))
    bare = {row[0] for row in plain.mapInArrow(find_bare, "position int").distinct().collect()}
    names = _unmarked(pa.array(frame.columns)).to_pylist()
    return plain.mapInArrow(unmark, plain.schema).toDF(*names)


def _unmarked(texts: pa.Array) -> pa.Array:
    has_mark = pc.and_(pc.starts_with(texts, "'"), _is_formula(pc.ascii_ltrim(texts, "'")))
    return pc.if_else(has_mark, pc.utf8_slice_codeunits(texts, 1), texts).cast(pa.string())


def _is_formula(texts: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(texts, _STARTS_A_FORMULA)
    if not risky.true_count:
        return risky
    return pc.and_not(risky, pc.match_substring_regex(texts, _NUMBER_OR_PHONE))

"""A bounded sample of any table that still holds its duplicates, for learning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import PREFIX, RECORD, VALUE_SEPARATOR
from matching.engine.sql import as_text, column
from matching.fields.values import MAX_VALUE_LENGTH, MAX_VALUES
from matching.learning.columns import sampling_columns
from matching.learning.sample import Sample

# The driver learns from so many rows in seconds. A larger table gives as many in all: uniform rows
# to show strangers, and whole windows to show duplicates.
WHOLE_TABLE = 100_000
UNIFORM_ROWS = 30_000
WINDOW_ROWS = 70_000
# Values are first drawn for this many cells, since most will turn out to stand alone.
CELLS_DRAWN = 2_000_000
# A value that more records hold is a placeholder or a place, and would crowd out the rest.
MAX_WINDOW = 1_000
# A value that the uniform rows hold this often is too common to bring all its records.
COMMON = 3
# A hash is cut to so many steps to make a share of it, finer than any table needs.
_GRAIN = 2**40

NESTED = T.ArrayType | T.MapType | T.StructType | T.BinaryType
_VALUE, _UNIFORM = f"{PREFIX}drawn_value", f"{PREFIX}uniform"


@dataclass(frozen=True)
class Drawn:
    """The first `uniform` rows are a uniform sample. The arrays are those of `Sample`."""

    rows: pd.DataFrame
    uniform: int
    records: int
    rate: float = 1
    hashes: np.ndarray | None = None
    drawn: np.ndarray | None = None

    def sample(self, names: list[str]) -> Sample:
        whole = Sample.of(self.rows[names], self.rows[RECORD])
        return replace(whole, **{name: own for name, own in vars(self).items() if name != "rows"})


def text_columns(records: DataFrame, names: Sequence[str]) -> tuple[list[str], frozenset[str]]:
    """Those of the columns that can be read as text, and which of them are lists of it."""
    kinds = {name: records.schema[name].dataType for name in names}
    lists = frozenset(name for name in names if _is_text_list(kinds[name]))
    return [name for name in names if name in lists or not isinstance(kinds[name], NESTED)], lists


def as_texts(records: DataFrame, names: Sequence[str]) -> Iterator[Column]:
    """A list's values are joined by VALUE_SEPARATOR."""
    for name in names:
        kind = records.schema[name].dataType
        if _is_text_list(kind):
            text = F.array_join(F.slice(column(name), 1, MAX_VALUES), VALUE_SEPARATOR)
        else:
            text = as_text(column(name), kind)
        yield text.substr(1, MAX_VALUE_LENGTH).alias(name)


def draw_sample(
    records: DataFrame, count: int, names: Sequence[str], wanted: Sequence[str] = ()
) -> Drawn:
    """In: `count` records' keys and columns of text, of which `names` may be evidence.

    The records with the keys in `wanted` are always drawn.
    """
    if count <= WHOLE_TABLE:
        return Drawn(_collect(records), count, count)
    is_uniform = chance(F.xxhash64(RECORD)) < UNIFORM_ROWS / count
    uniform = _collect(records.where(is_uniform))
    hashes = {
        f"{PREFIX}hash_{number}": _hash(name)
        for number, name in enumerate(sampling_columns(uniform[list(names)]))
    }
    if not hashes:
        return Drawn(uniform, len(uniform), count)
    cells = [F.col(RECORD), F.explode(F.array(*hashes.values())).alias(_VALUE)]
    values = records.select(*cells).where(F.col(_VALUE) != 0)
    seen = records.where(is_uniform).select(*cells).groupBy(_VALUE).count()
    common = seen.where(F.col("count") >= COMMON).select(_VALUE)
    rare = values.join(F.broadcast(common), _VALUE, "left_anti")
    rate, keys = _whole_windows(rare, min(1, CELLS_DRAWN / count / len(hashes)))

    chosen = records.sparkSession.createDataFrame(
        [(key,) for key in {*keys, *wanted, ""}], [RECORD]
    )
    chosen = F.broadcast(chosen.withColumn(_VALUE, F.lit(True)))
    rows = records.join(chosen, RECORD, "left").where(is_uniform | F.col(_VALUE)).drop(_VALUE)
    sample = _collect(rows.withColumns(hashes | {_UNIFORM: is_uniform}))
    sample = sample.sort_values(_UNIFORM, ascending=False, kind="stable", ignore_index=True)
    found = sample[list(hashes)].to_numpy(np.int64)
    held, times = np.unique(found[: len(uniform)], return_counts=True)
    found[np.isin(found, held[times >= COMMON])] = 0
    drawn = found % _GRAIN / _GRAIN < rate
    return Drawn(sample[records.columns], len(uniform), count, rate, found, drawn)


def in_fixed_order(rows: pd.DataFrame) -> pd.DataFrame:
    """An order that looks random, but that the record keys alone decide."""
    scrambled = pd.util.hash_array(rows[RECORD].to_numpy(object))
    return rows.iloc[np.argsort(scrambled, kind="stable")].reset_index(drop=True)


def _is_text_list(kind: T.DataType) -> bool:
    return isinstance(kind, T.ArrayType) and isinstance(kind.elementType, T.StringType)


def _whole_windows(values: DataFrame, rate: float) -> tuple[float, list[str]]:
    """The highest rate that keeps to WINDOW_ROWS, and the records that share a value it draws."""
    size = F.count("*").over(Window.partitionBy(_VALUE))
    drawn = values.select(RECORD, _VALUE, chance(F.col(_VALUE)).alias("chance"))
    shared = drawn.where(F.col("chance") < rate).withColumn("size", size)
    shared = shared.where(F.col("size").between(2, MAX_WINDOW))
    luckiest: pd.DataFrame = shared.orderBy("chance", RECORD).limit(WINDOW_ROWS).toPandas()
    if len(luckiest) == WINDOW_ROWS:
        rate = luckiest["chance"].max()
    return rate, luckiest[RECORD][luckiest["chance"] < rate].tolist()


def _hash(name: str) -> Column:
    plain = F.regexp_replace(F.lower(column(name)), r"[^\p{L}\p{N}]+", "")
    return F.when(plain != "", F.xxhash64(F.lit(name), plain)).otherwise(0)


def chance(hashed: Column) -> Column:
    """A hash as a number from 0 to 1."""
    return F.pmod(hashed, F.lit(_GRAIN)) / _GRAIN


def _collect(frame: DataFrame) -> pd.DataFrame:
    return in_fixed_order(frame.toPandas())

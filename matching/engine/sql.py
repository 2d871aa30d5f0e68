"""Column expressions that the stages share."""

from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import (
    PREFIX,
    RECORD,
    RECORD_SEPARATOR,
)
from matching.engine.arrow_calls import SPELLED_ALIKE, call_on_arrays
from matching.engine.base import engine_of
from matching.fields.value_text import to_text
from matching.policy.golden import quoted, same_name
from matching.policy.mapping import WHITE_SPACE


def column(name: str) -> Column:
    """A user's column, whatever characters its name has."""
    return F.col(quoted(name))


def user_columns(frame: DataFrame) -> list[str]:
    return [name for name in frame.columns if not name.startswith(PREFIX)]


def find_column(frame: DataFrame, name: str | None) -> str | None:
    """The frame's own spelling of a name, whose case and outer spaces do not count."""
    return next((own for own in user_columns(frame) if name and same_name(own, name)), None)


def type_of(frame: DataFrame, value: Column) -> T.DataType:
    return frame.select(value).schema[0].dataType


def why_unusable(frame: DataFrame, expression: str) -> str | None:
    """The engine's reason, if a user's SQL does not give one value for each of these rows."""
    if fault := engine_of(frame.sparkSession).check_sql(expression, frame.schema):
        return fault
    try:
        # A filter admits no aggregate, window or generator, none of which is of one record.
        # Spark Connect takes a filter's schema for granted, and checks only what is selected.
        _ = frame.where(F.expr(expression).isNull()).select(F.lit(0)).schema
        # But a filter also finds columns that an earlier step dropped, which a select does not.
        type_of(frame, F.expr(expression))
    except (AnalysisException, ParseException) as error:
        return str(error).strip().splitlines()[0].split("] ", 1)[-1].partition(" SQLSTATE")[0]
    return None


def source_of(record: str = RECORD) -> Column:
    return F.substring_index(record, RECORD_SEPARATOR, 1)


def id_of(record: str = RECORD) -> Column:
    return F.col(record).substr(F.instr(record, RECORD_SEPARATOR) + 1, F.length(record))


def record_of(source: Column, record_id: Column) -> Column:
    return F.concat(source, F.lit(RECORD_SEPARATOR), record_id)


def as_text(value: Column, kind: T.DataType) -> Column:
    """`value_text.to_text` of a column. It may call Python, so it cannot stand in a lambda."""
    if isinstance(kind, SPELLED_ALIKE):
        return value.cast("string")
    return call_on_arrays(to_text, T.StringType(), [(value, kind)])


def are_equal(one: T.StructField, other: T.StructField) -> Column:
    """As text where the types differ, so that 9 is 9.0; and for maps, which have no `=`."""
    kind = one.dataType.simpleString()
    if kind == other.dataType.simpleString() and "map<" not in kind and "variant" not in kind:
        return F.col(one.name).eqNullSafe(F.col(other.name))
    first, second = (as_text(F.col(field.name), field.dataType) for field in (one, other))
    return first.eqNullSafe(second)


def is_empty(value: Column, kind: T.DataType) -> Column:
    if isinstance(kind, T.StringType):
        return value.isNull() | (F.btrim(value, F.lit(WHITE_SPACE)) == "")
    if isinstance(kind, T.ArrayType | T.MapType):
        return value.isNull() | (F.size(value) == 0)
    if isinstance(kind, T.FloatType | T.DoubleType):
        return value.isNull() | F.isnan(value)
    return value.isNull()


def null(kind: str | T.DataType = "string") -> Column:
    return F.lit(None).cast(kind)


def count_where(condition: Column) -> Column:
    return F.count(F.when(condition, True))


def beside(taken: list[str], names: list[str], prefix: str = "") -> list[Column]:
    """Users' columns next to ours, under the names that `names_beside` gives."""
    shown = names_beside(taken, names, prefix)
    return [column(name).alias(own) for name, own in zip(names, shown, strict=True)]


def names_beside(taken: list[str], names: list[str], prefix: str = "") -> list[str]:
    """A user's name that is taken by one of ours becomes `input_<name>`."""
    ours = {name.casefold() for name in taken}
    used = ours | {f"{prefix}{name}".casefold() for name in names}
    chosen = []
    for name in names:
        shown = f"{prefix}{name}"
        if shown.casefold() in ours:
            while shown.casefold() in used:
                shown = f"input_{shown}"
        chosen.append(shown)
    return chosen

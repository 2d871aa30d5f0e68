"""A frame's values in the flat types that a cell or a database column can hold."""

from pyspark.sql import DataFrame

from matching.engine.collecting import by_position

_NESTED = ("array", "map", "struct", "variant")
_NUMBERS = ("byte", "short", "integer", "long", "float", "double")
_CELLS = (*_NUMBERS, "decimal", "boolean", "date", "timestamp", "timestamp_ntz")


def flattened(frame: DataFrame, *, as_text: bool = False, local_time: bool = False) -> DataFrame:
    """Nested values as JSON, bytes as hexadecimal, and other unusual types as text.

    `as_text` leaves only numbers typed; `local_time` drops the session's time zone.
    """
    kept = _NUMBERS if as_text else _CELLS

    def flat(name: str, kind: str) -> str:
        if kind in _NESTED:
            return f"to_json({name})"
        if kind == "binary":
            return f"hex({name})"
        if kind == "timestamp" and local_time:
            return f"CAST({name} AS TIMESTAMP_NTZ)"
        return name if kind in kept else f"CAST({name} AS STRING)"

    columns = (flat(f"c{n}", field.dataType.typeName()) for n, field in enumerate(frame.schema))
    return by_position(frame).selectExpr(*columns).toDF(*frame.columns)

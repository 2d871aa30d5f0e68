"""The type of a golden column, by its rule and the type of what the rule reads."""

from pyspark.sql import types as T

from matching.golden import sums
from matching.golden.survivorship import method_named
from matching.policy import golden
from matching.policy.golden_model import ColumnRule

_WIDEST_DECIMAL = 38


def result_type(rule: ColumnRule, kind: T.DataType) -> T.DataType:
    if method_named(rule.method).makes_text:
        return T.StringType()
    if rule.method == "ranked" and rule.max_values > 1:
        return T.ArrayType(_nullable(kind))
    if rule.method not in golden.NUMERIC_METHODS:
        return _nullable(kind)
    if isinstance(kind, T.DecimalType):
        if rule.method == "add":
            return T.DecimalType(min(kind.precision + 10, _WIDEST_DECIMAL), kind.scale)
        digits = sums.DIGITS_OF_A_MEAN
        return T.DecimalType(sums.DIGITS_BEFORE_POINT + digits, digits)
    if isinstance(kind, T.IntegralType) and rule.method == "add":
        return T.LongType()
    return T.DoubleType() if isinstance(kind, T.NumericType) else T.StringType()


def _nullable(kind: T.DataType) -> T.DataType:
    """As a stored table has it."""
    if isinstance(kind, T.ArrayType):
        return T.ArrayType(_nullable(kind.elementType))
    if isinstance(kind, T.MapType):
        return T.MapType(_nullable(kind.keyType), _nullable(kind.valueType))
    if isinstance(kind, T.StructType):
        return T.StructType([T.StructField(one.name, _nullable(one.dataType)) for one in kind])
    return kind

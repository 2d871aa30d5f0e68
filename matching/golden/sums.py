"""Exact sums and means for each cluster. Those of floats would depend on the order of rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.errors import MatchlakeError
from matching.fields.value_text import to_text
from matching.golden.members import Members
from matching.golden.recipe import Step

DIGITS_BEFORE_POINT = 20
DIGITS_AFTER_POINT = 12
DIGITS_OF_A_MEAN = 16

# Room for the widest decimal column, summed over the largest cluster.
_WIDE = 55
_COUNT = pa.decimal256(19, 0)


def total(members: Members, step: Step, kind: pa.DataType) -> pa.Array:
    if pa.types.is_decimal(kind):
        is_number = members[step.operand.number].is_valid()
        values = pc.if_else(is_number, members[step.operand.value], None)
        exact = values.cast(pa.decimal256(_WIDE, kind.scale))
    else:
        exact = _exact(members, step)
    try:
        return _as(kind, _sums(members, exact))
    except pa.ArrowInvalid:
        limit = "a whole number" if pa.types.is_integer(kind) else "a decimal of 38 digits"
        raise MatchlakeError(f'The sum of "{step.name}" is too large for {limit}.') from None


def mean(members: Members, step: Step, kind: pa.DataType) -> pa.Array:
    exact = _exact(members, step)
    is_number = exact.is_valid().to_numpy(zero_copy_only=False)
    counts = np.bincount(members.cluster[is_number], minlength=len(members.keys))
    quotients = pc.divide(_sums(members, exact), pa.array(np.maximum(counts, 1)).cast(_COUNT))
    return _as(kind, _rounded(quotients, DIGITS_OF_A_MEAN))


def _exact(members: Members, step: Step) -> pa.Array:
    numbers = members[step.operand.number]
    fits = pc.match_substring_regex(numbers, rf"^-?\d{{1,{DIGITS_BEFORE_POINT}}}(\.\d+)?$")
    if fits.false_count:
        raise MatchlakeError(
            f'"{step.name}" can add only single numbers of up to {DIGITS_BEFORE_POINT} digits.'
        )
    # One more digit than is kept settles the rounding.
    read = DIGITS_AFTER_POINT + 1
    short = pc.replace_substring_regex(numbers, rf"(\.\d{{{read}}})\d+$", r"\1")
    return _rounded(short.cast(pa.decimal256(_WIDE, read)), DIGITS_AFTER_POINT)


def _rounded(decimals: pa.Array, digits: int) -> pa.Array:
    return pc.round(decimals, digits, "half_towards_infinity").cast(pa.decimal256(_WIDE, digits))


def _sums(members: Members, decimals: pa.Array) -> pa.Array:
    table = pa.table({"cluster": members.cluster, "value": decimals})
    sums = table.group_by("cluster", use_threads=False).aggregate([("value", "sum")])
    return sums.sort_by("cluster")["value_sum"].combine_chunks().cast(decimals.type)


def _as(kind: pa.DataType, decimals: pa.Array) -> pa.Array:
    """A float comes by way of text, which gives the nearest one."""
    return (decimals if pa.types.is_decimal(kind) else to_text(decimals)).cast(kind)

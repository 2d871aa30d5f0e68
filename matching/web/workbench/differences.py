"""Values as the pages show them: in pieces, each marked if the value beside it lacks it."""

from collections.abc import Sequence
from typing import Any

from matching.outputs.explanation import Explanation, Row, Value, field_value, mark_differences
from matching.policy.golden import same_name
from matching.policy.loading import Policy

Pieces = list[tuple[str, bool]]


def marked_rows(rows: Sequence[Sequence[Value]]) -> list[list[Pieces]]:
    """Each cell against the first in its column that is filled."""
    columns = zip(*rows, strict=True)
    firsts = [next((one for one in column if one.given), column[0]) for column in columns]
    return [list(map(_pieces, row, firsts)) for row in rows]


def column_values(policy: Policy, columns: Sequence[str], row: Row) -> list[Value]:
    """A record's own columns, each with the standard value of the first field that reads it."""
    plain = {
        name: field.column or name
        for name, field in policy.settings.fields.items()
        if not (field.expression or field.of)
    }

    def value(column: str) -> Value:
        field = next((name for name, read in plain.items() if same_name(read, column)), None)
        return field_value(policy, field, row) if field else Value(row[column], None, "valid")

    return list(map(value, columns))


def pair_json(explanation: Explanation) -> dict[str, Any]:
    found = explanation.as_dict()
    compared = explanation.fields + explanation.others
    for shown, field in zip(found["fields"] + found["others"], compared, strict=True):
        shown["left"]["pieces"] = _pieces(field.left, field.right)
        shown["right"]["pieces"] = _pieces(field.right, field.left)
    return found


def _pieces(value: Value, other: Value) -> Pieces:
    """Two spellings of one standard value are no difference."""
    same = value.standard is not None and value.standard == other.standard
    return mark_differences(value.given, None if same else other.given)

"""A user's function as a merge method: one call for each cluster."""

from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from matching.errors import MatchlakeError
from matching.golden.members import Members, starts_of_runs
from matching.golden.methods import Choice, Method
from matching.golden.python_values import MISFITS, to_arrow, to_python
from matching.golden.recipe import Step


def _choose(members: Members, step: Step) -> list[Choice]:
    return [Choice(np.arange(len(members.cluster)), lambda kind: _results(members, step, kind))]


def _results(members: Members, step: Step, kind: pa.DataType) -> pa.Array:
    assert step.own_method
    function, rows = step.own_method.function, members.in_order(step.order)
    arguments = _arguments(members, step, rows)
    starts = np.flatnonzero(starts_of_runs(members.cluster[rows]))
    results = [function(arguments[start:end]) for start, end in pairwise([*starts, len(rows)])]
    try:
        return to_arrow(results, kind)
    except MISFITS:
        raise MatchlakeError(
            f'The function "{function.name}" must return a value of type '
            f"{step.own_method.result_type}."
        ) from None


def _arguments(members: Members, step: Step, rows: np.ndarray) -> list[dict[str, Any]]:
    own = step.own_method
    assert own

    def listed(values: pa.Array) -> list[Any]:
        return to_python(values.take(rows))

    contents = zip(*(listed(members[column]) for column in own.record.values()), strict=True)
    return [
        {
            "value": None if blank else value,
            "source": source,
            "record_id": record_id,
            "updated_at": updated_at,
            "record": dict(zip(own.record, record, strict=True)),
        }
        for blank, value, source, record_id, updated_at, record in zip(
            members.flags(step.operand.blank)[rows],
            listed(members[step.operand.value]),
            listed(members.sources),
            listed(members.record_ids),
            listed(members[own.updated_at]) if own.updated_at else [None] * len(rows),
            contents,
            strict=True,
        )
    ]


OWN_METHOD = Method(_choose, (), ("value", "blank"))

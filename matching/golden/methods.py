"""The built-in ways of merging a cluster's values. Each works on all clusters at once."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.golden import sums
from matching.golden.members import Members, places_in_runs
from matching.golden.recipe import Step


@dataclass(frozen=True)
class Choice:
    """The rows that gave to a golden column; and its value for each cluster, in a given type.

    The values wait until they are asked for, since lineage needs only the rows.
    """

    givers: np.ndarray
    values: Callable[[pa.DataType], pa.Array]


@dataclass(frozen=True)
class Method:
    """`choose` gives a choice for each column that the rule fills.

    The rest names the parts of an `Operand`, so that the stage ships no others.
    """

    choose: Callable[[Members, Step], list[Choice]]
    chooses_by: tuple[str, ...]
    gives: tuple[str, ...] = ("value",)

    @property
    def makes_text(self) -> bool:
        """Whether its result is text, whatever the column's type."""
        return "value" not in self.gives


def _first(members: Members, step: Step) -> list[Choice]:
    rows = members.firsts(members.in_order(step.order))
    return [_value_of(members, step, rows, rows)]


def _first_non_empty(members: Members, step: Step) -> list[Choice]:
    rows = members.firsts(_present(members, step))
    return [_value_of(members, step, rows, rows)]


def _join(members: Members, step: Step) -> list[Choice]:
    separator = " " if step.rule.method == "join_with_spaces" else step.rule.separator
    rows = _present(members, step)

    def joined(_: pa.DataType) -> pa.Array:
        kept = rows[np.unique(_leaders(members, step, rows))] if step.rule.distinct else rows
        return pc.binary_join(members.list_each(members[step.operand.text], kept), separator)

    return [Choice(rows, joined)]


def _arithmetic(members: Members, step: Step) -> list[Choice]:
    numbers = members[step.operand.number]
    givers = np.flatnonzero(numbers.is_valid().to_numpy(zero_copy_only=False))
    work_out = sums.total if step.rule.method == "add" else sums.mean
    return [Choice(givers, lambda kind: work_out(members, step, kind))]


def _most_frequent(members: Members, step: Step) -> list[Choice]:
    rows = _present(members, step)
    leaders = _leaders(members, step, rows)
    counts = np.bincount(leaders, minlength=len(rows))
    places = _places(members, rows, leaders, counts)
    winners = members.firsts(rows[places == 0])
    return [_value_of(members, step, winners, rows[places == 0])]


def _stack(members: Members, step: Step) -> list[Choice]:
    rows = _present(members, step)
    leaders = _leaders(members, step, rows) if step.rule.distinct else np.arange(len(rows))
    places = _places(members, rows, leaders, np.zeros(len(rows)))
    holders = (rows[places == place] for place in range(len(step.rule.into)))
    return [_value_of(members, step, members.firsts(own), own) for own in holders]


def _ranked(members: Members, step: Step) -> list[Choice]:
    rule, rows = step.rule, _present(members, step)
    weights = _source_weights(members, rule.source_weights)
    if rule.max_sources:
        sources = members.first_alike(members.sources, rows)
        rows = rows[_places(members, rows, sources, weights[rows]) < rule.max_sources]
    leaders = _leaders(members, step, rows)
    scores = np.zeros(len(rows), np.int64)
    np.add.at(scores, leaders, weights[rows])
    if rule.length_weight:
        scores += _is_longest(members, step, rows[leaders]) * _millionths(rule.length_weight)
    places = _places(members, rows, leaders, scores)
    givers = rows[places < rule.max_values]
    if rule.max_values == 1:
        return [_value_of(members, step, members.firsts(givers), givers)]
    kept = np.unique(leaders[places < rule.max_values])
    ranked = rows[kept[np.lexsort((places[kept], members.cluster[rows[kept]]))]]
    return [Choice(givers, lambda _: members.list_each(members[step.operand.value], ranked))]


def _present(members: Members, step: Step) -> np.ndarray:
    """The rows that are not blank, in the rule's order."""
    rows = members.in_order(step.order)
    rows = rows[~members.flags(step.operand.blank)[rows]]
    if not step.operand.invalid:
        return rows
    is_valid, clusters = ~members.flags(step.operand.invalid)[rows], members.cluster[rows]
    return rows[is_valid | ~np.isin(clusters, clusters[is_valid])]


def _leaders(members: Members, step: Step, rows: np.ndarray) -> np.ndarray:
    """For each of `rows`, the position of its cluster's first holder of the same value."""
    return members.first_alike(members[step.operand.identity], rows)


def _places(
    members: Members, rows: np.ndarray, leaders: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """For each of `rows`, its leader's place in the cluster: by score, then by order, from 0."""
    leading = np.flatnonzero(leaders == np.arange(len(rows)))
    clusters = members.cluster[rows[leading]]
    places = np.zeros(len(rows), np.int64)
    places[leading[np.lexsort((-scores[leading], clusters))]] = places_in_runs(clusters)
    return places[leaders]


def _value_of(members: Members, step: Step, chosen: np.ndarray, givers: np.ndarray) -> Choice:
    return Choice(givers, lambda _: members.one_each(members[step.operand.value], chosen))


def _source_weights(members: Members, weights: dict[str, float]) -> np.ndarray:
    if not weights:
        return np.zeros(len(members.cluster), np.int64)
    listed = pc.index_in(members.sources, pa.array(list(weights))).fill_null(len(weights))
    return np.array([*map(_millionths, weights.values()), 0])[listed.to_numpy()]


def _is_longest(members: Members, step: Step, rows: np.ndarray) -> np.ndarray:
    lengths = pc.utf8_length(members[step.operand.text].take(rows)).fill_null(0).to_numpy()
    longest = np.zeros(len(members.keys), lengths.dtype)
    np.maximum.at(longest, members.cluster[rows], lengths)
    return np.asarray(lengths == longest[members.cluster[rows]])


def _millionths(weight: float) -> int:
    """Sums of floats would break ties by the order of rows."""
    return int(Decimal(f"{weight:.6f}").scaleb(6))


_JOIN = Method(_join, ("blank",), ("text", "identity"))
_ARITHMETIC = Method(_arithmetic, ("number",))
METHODS: dict[str, Method] = {
    "first": Method(_first, ()),
    "first_non_empty": Method(_first_non_empty, ("blank",)),
    "join": _JOIN,
    "join_with_spaces": _JOIN,
    "add": _ARITHMETIC,
    "average": _ARITHMETIC,
    "most_frequent": Method(_most_frequent, ("blank", "identity")),
    "stack": Method(_stack, ("blank", "identity")),
    "ranked": Method(_ranked, ("blank", "identity", "text")),
}

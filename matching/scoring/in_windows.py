"""From records laid out window by window to links. Pairs exist only here, as index arrays.

Rows arrive in units: a window, a strip of a big one, or a stretch of an oversized one.
Within a unit they are put in `order`. A row that probes is then paired with the rows after it,
or with its nearest neighbours.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import RECORD, window_column
from matching.scoring.batch import Batch
from matching.scoring.overlaps import expand_ranges, overlap, sparse_rows
from matching.scoring.rules import Rule
from matching.scoring.scores import Scorer

LINKS = pa.schema(
    [
        ("left", pa.string()),
        ("right", pa.string()),
        ("pass", pa.int32()),
        ("rule", pa.int32()),
        ("threshold", pa.int32()),
        ("score", pa.float64()),
    ]
)

_PAIRS_AT_ONCE = 250_000
_CELLS_AT_ONCE = 500_000
_ROWS_AT_ONCE = 256
# From about here a score matrix is cheaper than a list of pairs.
_MATRIX_PAIRS = 4_000

Pairs = tuple[np.ndarray, np.ndarray]
PairTest = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class LinkRules:
    """`passes` holds, for each pass, the positions of its rules."""

    rules: tuple[Rule, ...]
    passes: tuple[tuple[int, ...], ...]
    neighbours: int

    @property
    def used_rules(self) -> list[Rule]:
        return [self.rules[number] for number in sorted({n for own in self.passes for n in own})]

    @property
    def value_columns(self) -> list[str]:
        return list(dict.fromkeys(name for rule in self.used_rules for name in rule.value_columns))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for rule in self.used_rules for name in rule.columns))


class WindowScorer:
    """Scores a table of whole units.

    Columns: the record key, the compared columns, each pass's window numbers, and `unit`,
    `order`, `window`, `pass`, `fresh`, `probes`, `neighbourhood` and `copies`, the number of
    windows with the same records that this one stands for. `irregular` names the windows in which
    not all pairs are compared; None if they are too many to name.
    """

    def __init__(
        self,
        linking: LinkRules,
        rows: pa.Table,
        irregular: np.ndarray | None,
        exclusive: bool = False,
    ) -> None:
        self._linking = linking
        self._batch = batch = Batch(_in_order(rows))
        self._irregular = irregular
        self._exclusive = exclusive
        self._pass, self._fresh = batch.numbers("pass"), batch.numbers("fresh")
        self._scorers = {
            number: Scorer(linking.rules[number], batch) for own in linking.passes for number in own
        }
        self._runs = {
            number: np.array([number in own for own in linking.passes]) for number in self._scorers
        }
        self.scored = np.zeros(len(linking.passes), np.int64)
        # For the run to check against its count of the windows.
        neighbourhood = batch.numbers("neighbourhood")
        self._copies = batch.numbers("copies") * ~neighbourhood
        self.pairs_met = 0
        self.neighbours_met = int(np.count_nonzero(neighbourhood & batch.numbers("probes")))

    def links(self) -> Iterator[pa.RecordBatch]:
        """Yields `LINKS`, and counts in `scored` the pairs that each pass scored."""
        batch = self._batch
        units, neighbourhood = batch.numbers("unit"), batch.numbers("neighbourhood")
        starts = np.flatnonzero(np.r_[True, units[1:] != units[:-1]])
        sizes = np.diff(np.r_[starts, len(batch)])
        partners = np.repeat(starts + sizes, sizes) - np.arange(len(batch)) - 1
        partners[neighbourhood] = np.minimum(partners[neighbourhood], self._linking.neighbours)
        partners *= batch.numbers("probes")

        dense = (np.add.reduceat(partners, starts) >= _MATRIX_PAIRS) & ~neighbourhood[starts]
        for i, j in _listed_pairs(partners * ~np.repeat(dense, sizes)):
            for number, wanted in self._wanted(i, j):
                yield self._score(number, i[wanted], j[wanted])

        screened: dict[int, list[Pairs]] = {number: [] for number in self._scorers}
        for start, end in zip(starts[dense], (starts + sizes)[dense], strict=True):
            for rows, columns in _blocks(start + np.flatnonzero(partners[start:end]), end):
                for number, wanted in self._wanted(rows[:, None], columns[None, :]):
                    left, right = np.nonzero(self._scorers[number].screen(rows, columns, wanted))
                    screened[number].append((rows[left], columns[right]))
                yield from self._score_screened(screened, _PAIRS_AT_ONCE)
        yield from self._score_screened(screened, 1)

    def _score_screened(
        self, screened: dict[int, list[Pairs]], least: int
    ) -> Iterator[pa.RecordBatch]:
        for number, waiting in screened.items():
            if len(waiting) >= 64 or sum(len(i) for i, _ in waiting) >= least:
                i, j = (np.concatenate(side) for side in zip(*waiting, strict=True))
                waiting.clear()
                yield self._score(number, i, j)

    def _wanted(self, i: np.ndarray, j: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """For each rule, the pairs in scope that it has not scored in an earlier window."""
        fresh, passes = self._fresh, self._pass[i]
        in_scope = (j > i) & (fresh[i] != fresh[j] if self._exclusive else fresh[i] | fresh[j])
        met = {}
        for earlier in range(passes.max() + 1):
            if test := self._met_before(earlier):
                met[earlier] = test(i, j)
        by_any = np.zeros_like(in_scope)
        for number, runs in self._runs.items():
            wanted = in_scope & runs[passes]
            for earlier in met:
                if runs[earlier]:
                    wanted &= ~met[earlier]
            by_any |= wanted
            if wanted.any():
                yield number, wanted
        if i.ndim == 2:
            self.scored[passes[0, 0]] += np.count_nonzero(by_any)
            self.pairs_met += int(self._copies[i[0, 0]] * np.count_nonzero(in_scope))
        else:
            self.scored += np.bincount(passes[by_any], minlength=len(self.scored))
            self.pairs_met += int(self._copies[i[in_scope]].sum())

    def _met_before(self, earlier: int) -> PairTest | None:
        return self._batch.once(("met", earlier), lambda: self._meeting_test(earlier))

    def _meeting_test(self, earlier: int) -> PairTest | None:
        """Whether two rows share a regular window of a pass that comes before their present one."""
        if self._irregular is None:
            return None
        count, column = len(self._batch), self._batch.column(window_column(earlier))
        if several := pa.types.is_list(column.type):
            lengths = pc.list_value_length(column).fill_null(0).to_numpy()
            rows, keys = np.repeat(np.arange(count), lengths), column.flatten().to_numpy()
        else:
            rows = np.flatnonzero(column.is_valid().to_numpy(zero_copy_only=False))
            keys = column.drop_null().to_numpy()
        own_pass, own_window = self._pass[rows], self._batch.numbers("window")[rows]
        before = (own_pass > earlier) | ((own_pass == earlier) & (keys < own_window))
        before &= ~np.isin(keys, self._irregular)
        if not before.any():
            return None
        rows, keys = rows[before], keys[before]
        if several:
            held = sparse_rows(np.bincount(rows, minlength=count), pd.factorize(keys)[0])
            return lambda i, j: overlap(held, held, i, j) > 0
        key_of, has_key = np.zeros(count, np.int64), np.zeros(count, bool)
        key_of[rows], has_key[rows] = keys, True
        return lambda i, j: (key_of[i] == key_of[j]) & has_key[i] & has_key[j]

    def _score(self, number: int, i: np.ndarray, j: np.ndarray) -> pa.RecordBatch:
        scorer = self._scorers[number]
        kept, scores = scorer.reaching(i, j)
        one, other = (self._batch.column(RECORD).take(side[kept]) for side in (i, j))
        ordered = pc.less(one, other)
        columns = [
            pc.if_else(ordered, one, other),
            pc.if_else(ordered, other, one),
            self._pass[i[kept]].astype(np.int32),
            np.full(len(kept), number, np.int32),
            scorer.thresholds(scores).astype(np.int32),
            scores,
        ]
        return pa.record_batch(columns, schema=LINKS)


def _in_order(rows: pa.Table) -> pa.Table:
    units, order = rows["unit"].to_numpy(), rows["order"].to_numpy()
    same_unit = units[1:] == units[:-1]
    if np.all(np.where(same_unit, order[1:] >= order[:-1], units[1:] > units[:-1])):
        return rows
    return rows.take(np.lexsort((order, units)))


def _listed_pairs(partners: np.ndarray) -> Iterator[Pairs]:
    rows = np.flatnonzero(partners)
    chunk = np.cumsum(partners[rows]) // _PAIRS_AT_ONCE
    for some in np.split(rows, np.flatnonzero(np.diff(chunk)) + 1):
        if len(some):
            owners, j = expand_ranges(some + 1, partners[some])
            yield some[owners], j


def _blocks(probes: np.ndarray, end: int) -> Iterator[Pairs]:
    """Rows and columns of matrices that cover a unit's triangle with little waste."""
    step = max(1, min(_ROWS_AT_ONCE, _CELLS_AT_ONCE // (end - probes[0])))
    for rows in np.array_split(probes, -(-len(probes) // step)):
        yield rows, np.arange(rows[0] + 1, end)

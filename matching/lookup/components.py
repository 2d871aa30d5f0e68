"""Components of a view, clustered again with new links, by the run's own kernel."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.clusters.refinement import refine_rows
from matching.columns import RECORD
from matching.lookup.candidates import asked_then_stored
from matching.lookup.term_counts import with_frequencies
from matching.lookup.view import LINKS, View
from matching.scoring.batch import Batch


class Reclustered:
    """Each `copy` of a component is clustered apart from the other copies.

    With `asked`, copy n has question n in it, at the view's `next_row`. `new` has `LINKS`, and
    `new_copy` the copy of each.

    The members come in the order of their copies and record keys, as `copy`, `row` and `pivot`.
    `left` and `right` of the `links` are positions among them. The new links come first, and
    `changed`, `actions` and `reasons` are as `refine_rows` gives them.
    """

    def __init__(
        self,
        view: View,
        copy: np.ndarray,
        component: np.ndarray,
        new_copy: np.ndarray,
        new: pa.Table,
        asked: pa.RecordBatch | None = None,
        gone: list[int] | None = None,
    ) -> None:
        self._view = view
        (owners, rows), (link_owners, old) = view.contents(component)
        if gone:
            owners, rows = (one[~np.isin(rows, gone)] for one in (owners, rows))
        values = self._members(copy[owners], rows, asked)

        links = pa.concat_tables([new, old])
        link_copy = np.r_[new_copy, copy[link_owners]]
        ends = [self.positions(link_copy, links[end].to_numpy()) for end in ("left", "right")]
        left, right = np.minimum(*ends), np.maximum(*ends)
        # A weak link may lead out of a part of a large component.
        if not (is_inside := left >= 0).all():
            links, left, right = links.filter(is_inside), left[is_inside], right[is_inside]
        if decided := self._decisions(values):
            lefts, rights, actions = zip(*decided, strict=True)
            rows_of_pairs = pa.Table.from_pylist([{"action": one} for one in actions], LINKS)
            links = pa.concat_tables([links, rows_of_pairs])
            left, right = np.r_[left, lefts], np.r_[right, rights]
        self.links, self.left, self.right = links, left, right
        refinement = view.served.matching.refinement
        if not len(links):  # There may be no members either.
            refinement = replace(refinement, profile=None)
        if refinement.profile:
            question = None if asked is None else self.positions(self.copy, view.next_row)
            values = with_frequencies(view, values, question)
        self.pivot, self.changed, self.actions, self.reasons = refine_rows(
            refinement, Batch(values), links, left, right
        )

    def positions(self, copy: np.ndarray, row: np.ndarray | int) -> np.ndarray:
        """-1 where the copy has no such row."""
        wanted = self._code(copy, row)
        found = self._codes.searchsorted(wanted)
        return np.where(self._codes[found] == wanted, self._by_code[found], -1)

    def _members(self, copy: np.ndarray, row: np.ndarray, asked: pa.RecordBatch | None) -> pa.Table:
        view = self._view
        stored = view.values(row, view.served.clustering_columns)
        if asked is None:
            values = pa.table(stored)
        else:
            questions = np.unique(copy)
            values = asked_then_stored(asked, questions, stored)
            copy, row = np.r_[questions, copy], np.r_[np.full(len(questions), view.next_row), row]
        order = pc.sort_indices(values[RECORD]).to_numpy()
        order = order[np.argsort(copy[order], kind="stable")]
        self.copy, self.row, values = copy[order], row[order], values.take(order)
        # One more, above any code, so that no search runs off the end.
        codes = np.append(self._code(self.copy, self.row), np.iinfo(np.int64).max)
        self._by_code = np.argsort(codes)
        self._codes = codes[self._by_code]
        return values

    def _decisions(self, values: pa.Table) -> list[tuple[int, int, str]]:
        """One that names a record of another component holds anyway."""
        if not (decisions := self._view.index.decisions):
            return []
        members = zip(self.copy.tolist(), values[RECORD].to_pylist(), strict=True)
        position = {member: n for n, member in enumerate(members)}
        return [
            (n, position[copy, other], action)
            for (copy, record), n in position.items()
            for other, action in decisions.get(record, ())
            if record < other and (copy, other) in position
        ]

    def _code(self, copy: np.ndarray, row: np.ndarray | int) -> np.ndarray:
        return np.asarray(copy * (self._view.next_row + 1) + row)

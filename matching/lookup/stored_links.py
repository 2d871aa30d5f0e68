"""The links of a run that clustering considers, between numbered records."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.clusters.decisions import Decision, decided_pairs
from matching.columns import RECORD_SEPARATOR
from matching.lookup.mapped_tables import positions_in
from matching.lookup.served_policy import ServedPolicy
from matching.scoring.rules import CUT, MERGE
from matching.store import table_names as names
from matching.store.arrow_tables import decisions_table, standing_table
from matching.store.run_rows import Run

_ENDS = ["left_source", "left_id", "right_source", "right_id"]
_SCORED = ["rule", "score", "scored_action"]
_LINKS = pa.schema(
    [
        ("left", "string"),
        ("right", "string"),
        ("rule", "string"),
        ("score", "float64"),
        ("action", "string"),
        ("weak", "bool"),  # It neither scored a merge, nor joined two clusters.
    ]
)


def read_links(store: Path, run: Run, served: ServedPolicy, keys: pa.Array) -> pa.Table:
    """Out: `_LINKS`, as their rules gave them, and the decisions that the run applied.

    `left` and `right` are positions in the sorted record `keys`.
    """
    decided = [
        {"left": left, "right": right, "action": action, "weak": False}
        for left, right, action in decided_pairs(_decisions(store, run))
    ]
    links = pa.concat_tables([pa.Table.from_pylist(decided, _LINKS), *_scored(store, run, served)])
    ends = pa.chunked_array([*links["left"].chunks, *links["right"].chunks], pa.string())
    left, right = np.split(positions_in(keys, ends), 2)
    links = links.set_column(0, "left", pa.array(left)).set_column(1, "right", pa.array(right))
    # A decision may name a record that has been deleted.
    return links.filter((left >= 0) & (right >= 0))


def _scored(store: Path, run: Run, served: ServedPolicy) -> Iterator[pa.Table]:
    tables = (standing_table(store, run, name) for name in (names.LINKS, names.NEAR_LINKS))
    for table in filter(None, tables):
        for stored in table.read_by_file([*_ENDS, "action", *_SCORED]):
            is_strong = pc.or_(
                pc.equal(stored["scored_action"], MERGE),
                pc.is_in(stored["action"], pa.array([MERGE, CUT])),
            )
            columns = [*_record_keys(stored), *stored.select(_SCORED).columns, pc.invert(is_strong)]
            links = pa.table(columns, _LINKS)
            yield links.filter(served.matching.refinement.can_join(links))


def _decisions(store: Path, run: Run) -> list[Decision]:
    if not (table := decisions_table(store, run)):
        return []
    rows = table.read(["decision_id", "action", *_ENDS, "undoes"])
    facts = [rows["decision_id"], rows["action"], *_record_keys(rows), rows["undoes"]]
    history = map(Decision, *(column.to_pylist() for column in facts))
    return [one for one in history if one.number <= run.state.decisions_seen]


def _record_keys(pairs: pa.Table) -> list[pa.ChunkedArray]:
    return [
        pc.binary_join_element_wise(pairs[f"{end}_source"], pairs[f"{end}_id"], RECORD_SEPARATOR)
        for end in ("left", "right")
    ]

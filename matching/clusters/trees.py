"""Trees of clusters that name a parent: each one's top and depth, or the loop that it hangs on."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TREES = pa.schema(
    [
        *((name, pa.string()) for name in ("match_key", "group", "parent_key", "top_key")),
        ("depth", pa.int64()),
        ("loop", pa.list_(pa.string())),
    ]
)


def trees_of(rows: pa.Table) -> pa.Table:
    """In: match_key, group and parent_key, of whole groups. A parent in another group is none."""
    keys, own = rows["match_key"].combine_chunks(), np.arange(len(rows))
    groups = rows["group"].combine_chunks().dictionary_encode().indices.to_numpy()
    parents = pc.index_in(rows["parent_key"], keys).fill_null(-1).to_numpy()
    parents = np.where((parents >= 0) & (groups[parents] == groups), parents, own)
    # Each round doubles the steps taken, so a chain of any length ends at its top or in its loop.
    tops, depths, lowest = parents, (parents != own).astype(np.int64), own
    for _ in range(len(rows).bit_length()):
        lowest = np.minimum(lowest, lowest[tops])
        tops, depths = tops[tops], depths + depths[tops]
    is_looped = parents[tops] != tops
    in_loops: dict[int, list[str]] = {}
    for member in np.unique(tops[is_looped]):
        in_loops.setdefault(int(lowest[member]), []).append(keys[member].as_py())
    loops: list[list[str] | None] = [None] * len(rows)
    for row in np.flatnonzero(is_looped):
        loops[row] = sorted(in_loops[lowest[tops[row]]])
    columns = [
        keys,
        rows["group"],
        keys.take(pa.array(parents, mask=parents == own)),
        keys.take(pa.array(tops, mask=is_looped)),
        pa.array(depths, mask=is_looped),
        pa.array(loops, TREES.field("loop").type),
    ]
    return pa.table(columns, schema=TREES)

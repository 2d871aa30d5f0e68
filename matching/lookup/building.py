"""Builds a run's index from its published tables, unless the cache has it."""

import shutil
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from matching.clusters.decisions import Decision, decided_pairs
from matching.clusters.graph import lowest_member
from matching.clusters.refinement import APART
from matching.columns import MATCH_KEY, RECORD, RECORD_SEPARATOR, born_in, window_column
from matching.errors import StoreDamagedError
from matching.fields.standardizing import this_year
from matching.lookup.candidates import keys_by_row, largest_whole_window
from matching.lookup.index import LookupIndex
from matching.lookup.limits import LARGEST_WHOLE_COMPONENT
from matching.lookup.mapped_tables import KEY, in_one_piece, numbered, write_table
from matching.lookup.served_policy import ServedPolicy, served_policy
from matching.lookup.stored_records import StoredRecords
from matching.lookup.term_counts import count_all
from matching.nights.code_stamp import CLUSTERING, code_stamps
from matching.scoring.rules import CUT, MERGE
from matching.store import table_names as names
from matching.store.arrow_tables import ArrowTable, newest_table, pinned_table, published_run
from matching.store.lookup_cache import LookupCache
from matching.store.run_rows import Run
from matching.windows.layout import neighbourhood_order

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


def open_index(store: Path) -> LookupIndex:
    """That of the latest run. The indexes of earlier runs are removed."""
    published_run(store)  # Nothing is put in the cache for a place that is no store.
    cache = LookupCache(store)
    with cache.locked():
        run = published_run(store)
        with suppress(PermissionError):  # Windows keeps a file for as long as it is mapped.
            cache.remove_all_but(run)
        cache.remove_those_of_deleted_stores()
        served = served_policy(
            run, ArrowTable(store, names.RECORDS, run.table_versions[names.RECORDS])
        )
        folder = cache.folder_of(run) / _code_version()
        with suppress(OSError, pa.ArrowInvalid):
            return LookupIndex(folder, run, served)
        shutil.rmtree(folder.parent, ignore_errors=True)
        unfinished = folder.with_name("unfinished")
        unfinished.mkdir(parents=True)
        _build(unfinished, store, run, served)
        pa.default_memory_pool().release_unused()
        return LookupIndex(unfinished.rename(folder), run, served)


def _code_version() -> str:
    """Changes with anything but the run that an index depends on."""
    digest = sha256(f"{code_stamps()[CLUSTERING]} {pd.__version__} {this_year()}".encode())
    for file in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def _build(folder: Path, store: Path, run: Run, served: ServedPolicy) -> None:
    records = StoredRecords(store, run, served)
    places = {
        "cluster": _write_clusters(folder, store, run, records),
        "component": _write_components(folder, _links(store, run, served), records.keys),
        "born": records.column(born_in(MATCH_KEY)),
    }
    write_table(folder, "places", places)
    _write_redirects(folder, pinned_table(store, run, names.REDIRECTS))
    columns = {RECORD: records.keys} | {name: records.column(name) for name in served.value_columns}
    write_table(folder, "values", columns)
    values = pa.table(columns)
    for position in range(len(served.matching.pass_names)):
        _write_windows(folder, served, position, records.column(window_column(position)), values)
    sums = np.zeros((2, len(served.frequencies)), np.int64)
    for position, frequency in enumerate(served.frequencies):
        digests, counts = count_all(frequency, values)
        write_table(folder, f"counts_{position}", {KEY: digests, "count": counts})
        sums[:, position] = counts.sum(), (counts**2).sum()
    write_table(folder, "count_sums", {"total": sums[0], "squares": sums[1]})


def _write_clusters(folder: Path, store: Path, run: Run, records: StoredRecords) -> np.ndarray:
    """Gives each record's cluster."""
    table = pinned_table(store, run, names.GOLDEN_RECORDS)
    assert table
    order = pc.sort_indices(table.read(["match_key"])["match_key"])
    golden = {name: in_one_piece(table.read([name])[name]).take(order) for name in table.names}
    write_table(folder, "golden", golden)
    clusters = pc.index_in(records.column(MATCH_KEY), golden["match_key"])
    if clusters.null_count:
        raise StoreDamagedError(store, ["a match key has no golden record"])
    _write_groups(folder, "members", clusters.to_numpy())
    return np.asarray(clusters)


def _write_components(folder: Path, links: pa.Table, keys: pa.Array) -> np.ndarray:
    """Gives each record's component, or in a large one its part that no weak link holds together.

    A decision may name a record that has been deleted.
    """
    for position, end in enumerate(("left", "right")):
        links = links.set_column(position, end, pc.index_in(links[end].cast(keys.type), keys))
    links = links.filter(pc.and_(links["left"].is_valid(), links["right"].is_valid()))
    left, right = links["left"].to_numpy(), links["right"].to_numpy()
    joins = pc.not_equal(links["action"], APART).to_numpy()
    whole = lowest_member(len(keys), left[joins], right[joins])
    joins = joins & (
        (np.bincount(whole)[whole[left]] <= LARGEST_WHOLE_COMPONENT) | ~links["weak"].to_numpy()
    )
    components = lowest_member(len(keys), left[joins], right[joins]).astype(np.int32)
    _write_groups(folder, "components", components)
    ordered = links.drop_columns("weak").append_column(KEY, pa.array(components[left])).sort_by(KEY)
    write_table(
        folder, "links", {name: in_one_piece(ordered[name]) for name in ordered.column_names}
    )
    return components


def _write_groups(folder: Path, name: str, groups: np.ndarray) -> None:
    order = np.argsort(groups, kind="stable").astype(np.int32)
    write_table(folder, name, {KEY: groups[order], "row": order})


def _write_windows(
    folder: Path, served: ServedPolicy, position: int, keys: pa.Array, values: pa.Table
) -> None:
    rows, keys = keys_by_row(keys)
    digests = numbered(keys)
    order = np.argsort(digests)
    rows, digests = rows[order].astype(np.int32), digests[order]
    if position not in served.matching.skipping:
        sizes = np.unique(digests, return_counts=True)[1]
        is_large = np.repeat(sizes >= largest_whole_window(served.matching, position), sizes)
        by = neighbourhood_order(served.matching.linking)
        large = (
            values.select(by).take(rows[is_large]).append_column(KEY, pa.array(digests[is_large]))
        )
        order = pc.sort_indices(large, [(name, "ascending") for name in (KEY, *by)]).to_numpy()
        rows[is_large] = rows[is_large][order]
    write_table(folder, f"windows_{position}", {KEY: digests, "row": rows})


def _write_redirects(folder: Path, table: ArrowTable | None) -> None:
    wanted = ["retired_key", "match_key"]
    rows = pa.schema([(name, pa.string()) for name in wanted]).empty_table()
    if table:
        rows = table.read(["key_column", *wanted])
        rows = rows.filter(pc.equal(rows["key_column"], "match_key")).sort_by("retired_key")
    write_table(folder, "redirects", {name: in_one_piece(rows[name]) for name in wanted})


def _links(store: Path, run: Run, served: ServedPolicy) -> pa.Table:
    """Out: `_LINKS`, as their rules gave them, and the decisions that the run applied."""
    decided = decided_pairs(_decisions(store, run))
    rows = [
        {"left": left, "right": right, "action": action, "weak": False}
        for left, right, action in decided
    ]
    found = [pa.Table.from_pylist(rows, _LINKS)]
    for name in (names.LINKS, names.NEAR_LINKS):
        if table := pinned_table(store, run, name):
            stored = table.read([*_ENDS, "action", *_SCORED])
            is_strong = pc.or_(
                pc.equal(stored["scored_action"], MERGE),
                pc.is_in(stored["action"], pa.array([MERGE, CUT])),
            )
            columns = [*_record_keys(stored), *stored.select(_SCORED).columns, pc.invert(is_strong)]
            links = pa.table(columns, _LINKS)
            found.append(links.filter(served.matching.refinement.can_join(links)))
    return pa.concat_tables(found)


def _decisions(store: Path, run: Run) -> list[Decision]:
    if not (table := run.state.decisions_seen and newest_table(store, names.DECISIONS)):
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

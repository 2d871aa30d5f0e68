"""Builds a run's index from its published tables, unless the cache has it."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from matching.clusters.decisions import decided_pairs
from matching.clusters.refinement import APART, TOGETHER
from matching.code_stamp import CLUSTERING, code_stamps
from matching.columns import DEFAULT_SOURCE, MATCH_KEY, RECORD, born_in, record_key
from matching.errors import StoreDamagedError
from matching.fields.standardizing import this_year
from matching.fields.window_keys import window_keys
from matching.lookup.candidates import keys_by_row, largest_whole_window
from matching.lookup.index import LookupIndex
from matching.lookup.mapped_tables import (
    KEY,
    MappedTable,
    in_one_piece,
    numbered,
    positions_in,
    write_columns,
    write_table,
)
from matching.lookup.parts import lowest_of_parts
from matching.lookup.search_keys import stored_keys
from matching.lookup.served_policy import ServedPolicy, served_policy
from matching.lookup.stored_links import _decisions, read_links
from matching.lookup.stored_records import StoredRecords
from matching.lookup.term_counts import count_all
from matching.store import table_names as names
from matching.store.arrow_tables import ArrowTable, grouping_table, published_run, standing_table
from matching.store.lookup_cache import LookupCache
from matching.store.run_rows import Run
from matching.windows.layout import neighbourhood_order

# Fills an empty folder with the index of a store's run.
Builder = Callable[[Path, Path, Run], None]


def open_index(store: Path, build: Builder) -> LookupIndex:
    """That of the latest run. The indexes of earlier runs are removed."""
    published_run(store)  # Nothing is put in the cache for a place that is no store.
    cache = LookupCache(store)
    with cache.locked():
        run = published_run(store)
        with suppress(PermissionError):  # Windows keeps a file for as long as it is mapped.
            cache.remove_all_but(run)
        cache.remove_those_of_deleted_stores()
        served, folder = _served(store, run), cache.folder_of(run) / _code_version()
        with suppress(OSError, pa.ArrowInvalid):
            return LookupIndex(store, folder, run, served)
        shutil.rmtree(folder.parent, ignore_errors=True)
        unfinished = folder.with_name("unfinished")
        unfinished.mkdir(parents=True)
        build(unfinished, store, run)
        return LookupIndex(store, unfinished.rename(folder), run, served)


def build_index(folder: Path, store: Path, run: Run) -> None:
    served, scratch = _served(store, run), folder / "scratch"
    scratch.mkdir()
    _write_tables(folder, store, run, served, StoredRecords(store, run, served, scratch))
    shutil.rmtree(scratch)
    pa.default_memory_pool().release_unused()


def _served(store: Path, run: Run) -> ServedPolicy:
    records = standing_table(store, run, names.RECORDS)
    assert records
    return served_policy(run, records)


def _code_version() -> str:
    """Changes with anything but the run that an index depends on."""
    digest = sha256(f"{code_stamps()[CLUSTERING]} {pd.__version__} {this_year()}".encode())
    for file in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def _write_tables(
    folder: Path, store: Path, run: Run, served: ServedPolicy, records: StoredRecords
) -> None:
    """No step holds more than a few columns in memory. What is written is read from disk."""
    write_columns(folder, "values", served.index_columns, records.column)
    values = pa.table(MappedTable(folder, "values").rows)
    places = {
        "component": _write_components(
            folder, read_links(store, run, served, values[RECORD].chunk(0)), len(values)
        ),
        "cluster": _write_clusters(folder, store, run, records),
        "born": records.column(born_in(MATCH_KEY)),
    }
    write_table(folder, "places", places)
    del places
    _write_redirects(folder, standing_table(store, run, names.REDIRECTS))
    for position, parts in enumerate(served.matching.windows):
        keys = window_keys(parts, {part.column: records.column(part.column) for part in parts})
        _write_windows(folder, served, position, keys, values)
    for position, spec in enumerate(served.search_fields):
        postings = _postings(*stored_keys(spec, records.column))
        write_table(folder, f"holders_{position}", dict(zip((KEY, "row"), postings, strict=True)))
    pairs = np.array(decided_pairs(_decisions(store, run)), object).reshape(-1, 3).T
    ends = zip(("left", "right", "action"), pairs, strict=True)
    write_table(folder, "decisions", {name: pa.array(own, pa.string()) for name, own in ends})
    sums = np.zeros((2, len(served.frequencies)), np.int64)
    for position, frequency in enumerate(served.frequencies):
        digests, counts = count_all(frequency, values)
        write_table(folder, f"counts_{position}", {KEY: digests, "count": counts})
        sums[:, position] = counts.sum(), (counts**2).sum()
    write_table(folder, "count_sums", {"total": sums[0], "squares": sums[1]})


def _write_clusters(folder: Path, store: Path, run: Run, records: StoredRecords) -> np.ndarray:
    """Gives each record's cluster."""
    table = standing_table(store, run, names.GOLDEN_RECORDS)
    assert table
    order = pc.sort_indices(table.read(["match_key"])["match_key"].combine_chunks())
    write_columns(
        folder,
        "golden",
        table.names,
        lambda name: in_one_piece(table.read([name])[name]).take(order),
    )
    keys = MappedTable(folder, "golden").rows["match_key"]
    clusters = positions_in(keys, records.column(MATCH_KEY))
    if (clusters < 0).any():
        raise StoreDamagedError(store, ["a match key has no golden record"])
    _write_groups(folder, "members", clusters)
    grouped = {f"{one}_key": _group_keys(store, run, one, keys) for one in run.groupings}
    if grouped:
        write_table(folder, "groupings", grouped)
    return clusters


def _group_keys(store: Path, run: Run, grouping: str, keys: pa.Array) -> pa.Array:
    """For each of the match keys, which are in order."""
    rows = grouping_table(store, run, grouping).read([RECORD, MATCH_KEY]).sort_by(RECORD)
    members = pc.utf8_slice_codeunits(rows[RECORD], len(record_key(DEFAULT_SOURCE, "")))
    places = positions_in(in_one_piece(members), keys)
    return in_one_piece(rows[MATCH_KEY]).take(pa.array(places, mask=places < 0))


def _write_components(folder: Path, links: pa.Table, records: int) -> np.ndarray:
    """Gives each record's component; in a large one, its part without the weak links."""
    left, right = links["left"].to_numpy(), links["right"].to_numpy()
    joins, is_weak = pc.not_equal(links["action"], APART).to_numpy(), links["weak"].to_numpy()
    components = lowest_of_parts(records, left, right, joins, is_weak).astype(np.int32)
    _write_groups(folder, "components", components)
    links = links.drop_columns("weak").append_column(KEY, pa.array(components[left]))
    order = np.argsort(components[left], kind="stable")
    order = order[~pc.is_in(links["action"], pa.array([TOGETHER, APART])).to_numpy()[order]]
    write_columns(
        folder, "links", links.column_names, lambda name: in_one_piece(links[name]).take(order)
    )
    return components


def _write_groups(folder: Path, name: str, groups: np.ndarray) -> None:
    order = np.argsort(groups, kind="stable").astype(np.int32)
    write_table(folder, name, {KEY: groups[order], "row": order})


def _postings(rows: np.ndarray, keys: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The keys' digests in order, and the row of each."""
    digests = numbered(keys)
    order = np.argsort(digests)
    return digests[order], rows[order].astype(np.int32)


def _write_windows(
    folder: Path, served: ServedPolicy, position: int, keys: pa.Array, values: pa.Table
) -> None:
    digests, rows = _postings(*keys_by_row(keys))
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

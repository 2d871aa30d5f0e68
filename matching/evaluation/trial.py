"""A policy tried on records in memory, by the pipeline's own kernels and with no JVM.

It serves samples: tuning and evaluating. It gives the pipeline's clusters, but it
keeps every link among very many identical records, where the pipeline keeps a star.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from matching import columns as names
from matching.clusters.refinement import refine
from matching.errors import MatchlakeError, suggest
from matching.fields.preparation import prepare_and_settle
from matching.fields.value_text import is_list, to_text
from matching.policy.golden import same_name
from matching.policy.loading import Policy
from matching.policy.plan import Matching, Plan
from matching.scoring.frequencies import count_frequency
from matching.scoring.in_windows import LINKS, WindowScorer
from matching.scoring.strongest import named_links, strongest_links


@dataclass(frozen=True)
class Trial:
    """`links`: left, right, pass, rule, threshold, score, action, reason, by record key."""

    prepared: pa.Table
    links: pd.DataFrame
    pivots: pd.Series
    pairs: dict[str, int]


def try_policy(policy: Policy, records: pa.Table) -> Trial:
    """Prepares, links and clusters a table of the user's columns."""
    plan, prepared = prepare_records(policy, records)
    return match_prepared(plan.main, prepared)


def prepare_records(policy: Policy, records: pa.Table) -> tuple[Plan, pa.Table]:
    """The plan, and each record's key, values, window keys and frequencies.

    A field of SQL needs Spark: its raw column must be in the table already.
    """
    record = policy.settings.record
    source = to_text(_column(records, record.source)) if record.source else names.DEFAULT_SOURCE
    ids = to_text(_column(records, record.id))
    keys = pc.binary_join_element_wise(source, ids, names.RECORD_SEPARATOR)
    raw = {names.RECORD: keys}
    for name, reader in policy.plan().readers.items():
        column = names.raw_column(name)
        if column in records.schema.names:
            raw[column] = _column(records, column)
        elif reader.expression and reader.path[0] == "golden":  # Matching does without it.
            raw[column] = pa.nulls(len(keys), pa.string())
        else:
            raw[column] = _column(records, reader.column or name)
    lists = [name for name in policy.plan().readers if is_list(raw[names.raw_column(name)].type)]
    plan = policy.plan(frozenset(lists))
    batch = prepare_and_settle(plan.preparation, raw)
    prepared = pa.Table.from_batches([batch]).append_column(names.RECORD, keys)
    for frequency in plan.frequencies:
        prepared = prepared.append_column(frequency.column, count_frequency(frequency, prepared))
    return plan, prepared


def match_prepared(matching: Matching, prepared: pa.Table) -> Trial:
    links, scored = link_prepared(matching, prepared)
    table = pa.Table.from_pandas(links, _NAMED_LINKS, preserve_index=False)
    members, changes = refine(matching.refinement, prepared, table)
    changed = links[["left", "right"]].merge(changes.to_pandas(), how="left")
    links = links.assign(action=changed["action"].fillna(links["action"]), reason=changed["reason"])
    pivots = members.to_pandas().set_index("record")["pivot"]
    return Trial(prepared, links, pivots, scored)


def link_prepared(matching: Matching, prepared: pa.Table) -> tuple[pd.DataFrame, dict[str, int]]:
    """Each pair's strongest link, and the pairs that each pass scored."""
    linking = matching.linking
    rows, irregular = _lay_out(matching, prepared)
    scorer = WindowScorer(linking, rows, irregular) if rows.num_rows else None
    found = pa.Table.from_batches(list(scorer.links()) if scorer else [], LINKS)
    best = named_links(linking, matching.pass_names, strongest_links(linking, found))
    scored = scorer.scored.tolist() if scorer else [0] * len(matching.pass_names)
    return best.drop_columns(["scored_action", "reason"]).to_pandas(), dict(
        zip(matching.pass_names, scored, strict=True)
    )


_NAMED_LINKS = pa.schema(
    [(name, pa.string()) for name in ("left", "right", "rule", "action")]
    + [("score", pa.float64())]
)


def _lay_out(matching: Matching, prepared: pa.Table) -> tuple[pa.Table, np.ndarray]:
    linking = matching.linking
    order = [(name, "ascending") for name in (*linking.value_columns, names.RECORD)]
    records = prepared.select([names.RECORD, *linking.columns])
    ranks = np.argsort(pc.sort_indices(records, order).to_numpy())
    placed, first = [], 0
    for position, limit in enumerate(matching.max_windows):
        keys = prepared[names.window_column(position)].combine_chunks()
        several = pa.types.is_list(keys.type)
        encoded = (keys.flatten() if several else keys).dictionary_encode()
        numbers = pc.add(encoded.indices.cast(pa.int64()), first)
        first += len(encoded.dictionary)
        column = (
            pa.ListArray.from_arrays(pc.subtract(keys.offsets, keys.offsets[0]), numbers)
            if several
            else numbers
        )
        records = records.append_column(names.window_column(position), column)
        rows = pc.list_parent_indices(keys) if several else np.arange(len(keys))
        frame = pa.table({"row": rows, "window": numbers}).drop_null().to_pandas()
        sizes = frame.groupby("window")["row"].transform("size")
        placed.append(frame.assign(**{"pass": position}, neighbourhood=sizes > limit)[sizes > 1])
    layout = pd.concat(placed)
    layout = layout.iloc[np.lexsort((ranks[layout["row"]], layout["window"]))]
    layout = layout.assign(unit=layout["window"], order=0, fresh=True, probes=True, copies=1)
    table = records.take(layout.pop("row").to_numpy())
    for name in layout:
        table = table.append_column(name, pa.array(layout[name]))
    return table, layout["window"][layout["neighbourhood"]].unique()


def _column(records: pa.Table, name: str) -> pa.Array:
    found = [column for column in records.schema.names if same_name(column, name)]
    if not found:
        raise MatchlakeError(f'There is no column "{name}". {suggest(name, records.schema.names)}')
    return records[found[0]].combine_chunks()

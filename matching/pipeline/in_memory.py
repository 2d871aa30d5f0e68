"""A policy tried on records in memory, by the pipeline's own kernels and with no engine.

It serves samples: learning, tuning and evaluating. It gives a first run's links and clusters.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from matching import columns as names
from matching.clusters.refinement import refine
from matching.errors import MatchlakeError, suggest
from matching.fields.frequencies import count_frequency
from matching.fields.joins import read_join
from matching.fields.nesting import is_list
from matching.fields.preparation import prepare_and_settle
from matching.fields.value_text import to_text
from matching.policy.golden import same_name
from matching.policy.loading import Policy
from matching.policy.plan import Plan
from matching.scoring.in_windows import LINKS
from matching.scoring.strongest import named_links, strongest_links
from matching.windows.layout import lay_out_in_memory
from matching.windows.passes import Matching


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

    A field of other SQL than a join needs Spark: its raw column must be in the table already.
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
        elif join := read_join(reader.expression):
            raw[column] = join.run(lambda name: to_text(_column(records, name)))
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
    laid_out = lay_out_in_memory(matching, prepared)
    found, scored = laid_out.crowd_links.to_batches(), np.zeros(len(linking.passes), np.int64)
    for links, pairs in laid_out.map_scorers(linking, lambda one: (list(one.links()), one.scored)):
        found += links
        scored += pairs
    best = strongest_links(linking, pa.Table.from_batches(found, LINKS))
    named = named_links(linking, matching.pass_names, best).drop_columns(
        ["scored_action", "reason"]
    )
    ordered = named.sort_by([("left", "ascending"), ("right", "ascending")])
    return ordered.to_pandas(), dict(zip(matching.pass_names, scored.tolist(), strict=True))


_NAMED_LINKS = pa.schema(
    [(name, pa.string()) for name in ("left", "right", "rule", "action")]
    + [("score", pa.float64())]
)


def _column(records: pa.Table, name: str) -> pa.Array:
    found = [column for column in records.schema.names if same_name(column, name)]
    if not found:
        raise MatchlakeError(f'There is no column "{name}". {suggest(name, records.schema.names)}')
    return records[found[0]].combine_chunks()

"""What each pass and rule would have made alone, and how firmly each cluster holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F

from matching.clusters.guards import DECISION
from matching.columns import CLUSTER_SIZE, MATCH_KEY, RECORD, window_column
from matching.engine.frames import union
from matching.engine.grouping import map_groups
from matching.lookup.stage.shapes import clustered_links
from matching.report import contributions as kernel
from matching.scoring.in_windows import LinkRules
from matching.scoring.rules import MERGE
from matching.store.tables import Snapshot

WEAKEST = 6

_SUMS = ("links", "only", "matched", "clusters")
_FOUND = pa.schema(
    [(name, pa.int64()) for name in ("finder", *_SUMS, "least", "greatest")]
    + [("match_key", pa.string()), ("margin", pa.float64())]
)


@dataclass(frozen=True)
class Contributions:
    """`figures` is by position among the passes and then the rules; `weakest` has match keys."""

    figures: dict[int, dict[str, Any]]
    weakest: list[str]


def contributions(snapshot: Snapshot) -> Contributions:
    linking = snapshot.plan.main.linking
    windows = map(window_column, range(len(linking.passes)))
    members = snapshot.records.where(F.col(CLUSTER_SIZE) > 1).select(
        RECORD, F.col(MATCH_KEY).alias("match_key"), *windows, *linking.columns
    )
    links = clustered_links(snapshot).where(F.col("action") == MERGE)
    links = links.withColumn("rule", F.when(~F.col("reason").eqNullSafe(DECISION), F.col("rule")))

    def by_cluster(table: pa.Table) -> pa.Table:
        return pa.Table.from_pylist(list(_weigh(linking, table)), _FOUND)

    found = map_groups(union([members, links]), "match_key", by_cluster, _FOUND)
    totals = [F.sum(name).alias(name) for name in _SUMS]
    totals += [F.min("least").alias("least"), F.max("greatest").alias("greatest")]
    weak = F.when(F.col("finder").isNull(), F.struct("margin", "match_key"))
    weakest = F.slice(F.sort_array(F.collect_list(weak)), 1, WEAKEST).alias("weakest")
    rows = found.groupBy("finder").agg(*totals, weakest).collect()
    return Contributions(
        {row["finder"]: row.asDict() for row in rows if row["finder"] is not None},
        [cluster["match_key"] for row in rows for cluster in row["weakest"]],
    )


def _weigh(linking: LinkRules, table: pa.Table) -> Iterator[dict[str, Any]]:
    """In: the records and the merge links of whole clusters."""
    records = table.filter(pc.is_valid(table[RECORD]))
    links = table.filter(pc.is_null(table[RECORD]))
    keys = records[RECORD].combine_chunks()
    left, right = (pc.index_in(links[end], keys).to_numpy() for end in ("left", "right"))
    rules = links["rule"].to_numpy(zero_copy_only=False)
    found = kernel.finders(linking, records.take(left), records.take(right), rules)
    passes = len(linking.passes)
    for finder, own in enumerate(found.T):
        rivals = found[:, :passes] if finder < passes else found[:, passes:]
        counts = {"links": int(own.sum()), "only": int((own & (rivals.sum(axis=1) == 1)).sum())}
        yield {
            "finder": finder,
            **counts,
            **kernel.cluster_figures(len(keys), left[own], right[own]),
        }

    margins = kernel.margins(linking.rules, rules, links["score"].to_numpy(zero_copy_only=False))
    needed = kernel.spanning_links(left, right, margins)
    clusters = links["match_key"].to_numpy(zero_copy_only=False)[needed]
    held = pd.Series(margins[needed]).groupby(clusters).agg(["min", "size"])
    # Two records have nothing to draw, and a steward's merges no margin.
    weak = held["min"][(held["size"] > 1) & np.isfinite(held["min"])]
    for match_key, margin in weak.sort_values(kind="stable").head(WEAKEST).items():
        yield {"match_key": match_key, "margin": margin}

"""Ships each record to its windows, scores the pairs there, and unites the links of all passes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import RECORD, window_column
from matching.engines.frames import Hold, joinable, union
from matching.engines.grouping import map_groups, map_shuffled_groups
from matching.errors import EngineError
from matching.policy.plan import Matching
from matching.scoring.in_windows import LINKS, WindowScorer
from matching.scoring.strongest import NAMED_LINKS, named_links, strongest_links
from matching.windows.stage.layout import lay_out
from matching.windows.stage.window_counts import (
    WindowCounts,
    memberships,
    signature,
    window_numbers,
)

# Beside its links a task reports, in one more row for each table, the work that it did: the pairs
# that it met in whole windows, the records of its neighbourhoods, and each pass's scored pairs.
_WORK_DONE = pa.field("work_done", pa.list_(pa.int64()))


@dataclass(frozen=True)
class Linked:
    """`links` has the columns of `NAMED_LINKS`; `scored` the pairs that each pass scored."""

    links: DataFrame
    count: int
    scored: dict[str, int]


def score_windows(
    records: DataFrame,
    matching: Matching,
    counts: WindowCounts,
    hold: Hold,
    exclusive: bool = False,
) -> Linked:
    """In: prepared records with `fresh`. Out: the links that have a fresh record."""
    linking, pass_names = matching.linking, matching.pass_names
    numbers = [window_numbers(records, n).alias(window_column(n)) for n in range(len(pass_names))]
    guarded = [name for name in matching.identifying_columns if name not in linking.columns]
    shipped: list[str | Column] = [RECORD, "fresh", *linking.columns, *numbers]
    members = memberships(records, matching, *shipped, *guarded)
    members, followers = _without_followers(members, matching, counts, exclusive)
    laid_out = lay_out(records.select(*shipped), members.drop(*guarded), linking, counts)

    def finish(links: pa.Table) -> pa.Table:
        united = strongest_links(linking, links) if len(linking.rules) > 1 else links
        return named_links(linking, pass_names, united)

    def unite(links: pa.Table) -> pa.Table:
        return named_links(linking, pass_names, strongest_links(linking, links))

    # Then a pair is scored in its first window alone, and its links need no shuffle to meet.
    is_scored_once = counts.is_regular and len(set(linking.passes)) == 1
    found = hold(_score(laid_out, matching, counts, exclusive, finish if is_scored_once else None))
    count, scored = _checked_work(found, counts)
    links = found.where(F.col(_WORK_DONE.name).isNull()).drop(_WORK_DONE.name)
    if not is_scored_once:
        links = hold(map_groups(union([links, *followers]), "left", unite, NAMED_LINKS))
        count = links.count()
    return Linked(links, count, scored)


def _without_followers(
    members: DataFrame, matching: Matching, counts: WindowCounts, exclusive: bool
) -> tuple[DataFrame, list[DataFrame]]:
    """A crowd's leader stays in the window; the others leave it, and get `LINKS` to the leader."""
    if counts.crowds is None:
        return members, []
    crowds = counts.crowds.select(
        "window", "signature", "leader", "leader_fresh", "rule", "threshold", "score"
    )
    signed = members.withColumn("signature", signature(matching))
    joined = signed.join(joinable(crowds, crowds.count()), ["window", "signature"], "left")
    follows = F.coalesce(F.col("leader") != F.col(RECORD), F.lit(False))
    in_scope = "fresh != leader_fresh" if exclusive else "fresh OR leader_fresh"
    ends = [F.col("leader").alias("left"), F.col(RECORD).alias("right")]
    links = joined.where(follows).where(in_scope).select(*ends, *LINKS.names[2:])
    return joined.where(~follows).select(*members.columns), [links]


def _score(
    laid_out: dict[str, DataFrame],
    matching: Matching,
    counts: WindowCounts,
    exclusive: bool,
    finish: Callable[[pa.Table], pa.Table] | None,
) -> DataFrame:
    """Out: `LINKS`, or `NAMED_LINKS` as `finish` makes them; and the rows of `work_done`."""
    linking, irregular = matching.linking, counts.irregular_numbers()
    schema = (NAMED_LINKS if finish else LINKS).append(_WORK_DONE)

    def score(rows: pa.Table) -> pa.Table:
        scorer = WindowScorer(linking, rows, irregular, exclusive)
        links = pa.Table.from_batches(list(scorer.links()), LINKS)
        links = finish(links) if finish else links
        done = [scorer.pairs_met, scorer.neighbours_met, *scorer.scored.tolist()]
        return pa.concat_tables(
            [
                links.append_column(_WORK_DONE, pa.nulls(len(links), _WORK_DONE.type)),
                pa.Table.from_pylist([{_WORK_DONE.name: done}], schema),
            ]
        )

    return union(map_shuffled_groups(rows, key, score, schema) for key, rows in laid_out.items())


def _checked_work(found: DataFrame, counts: WindowCounts) -> tuple[int, dict[str, int]]:
    """The number of links and each pass's scored pairs, once all that was counted has been met."""
    done = F.col(_WORK_DONE.name)
    sums = [F.coalesce(F.sum(done[n]), F.lit(0)) for n in range(2 + len(counts.passes))]
    totals = found.agg(F.count("*") - F.count(done), *sums).collect()[0]
    links, pairs, neighbours, *scored = totals
    expected = np.sum([(one.whole_pairs, one.neighbours) for one in counts.passes.values()], axis=0)
    if [pairs, neighbours] != expected.tolist():
        raise EngineError(
            f"The windows hold {expected[0]:,} pairs and {expected[1]:,} records in "
            f"neighbourhoods, but the engine brought {pairs:,} and {neighbours:,} to be scored."
        )
    return links, dict(zip(counts.passes, scored, strict=True))

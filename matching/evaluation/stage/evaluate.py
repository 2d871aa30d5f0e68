"""A run's clusters against the truth: the figures, what limits them, and the worst mistakes."""

from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import FINAL_KEY, MATCH_KEY, RECORD, split_record_key, window_column
from matching.engine.collecting import collect
from matching.engine.frames import Hold, together
from matching.engine.sql import as_text, column, user_columns
from matching.errors import MatchlakeError, check_choice
from matching.evaluation.results import Evaluation, Mistake, PassShare
from matching.evaluation.stage import accuracy
from matching.evaluation.stage.accuracy import CLUSTER
from matching.evaluation.stage.truth import ENTITY, label_records, read_truth
from matching.evaluation.sweep import SweepPoint, sweep
from matching.outputs.explanation import Link, explain_pair
from matching.scoring.rules import MERGE
from matching.sources.intake import Input
from matching.sources.mapping import hidden_columns
from matching.store import tables
from matching.store.tables import Snapshot

KEYS = {"match_key": MATCH_KEY, "final_key": FINAL_KEY}
MAX_EXAMPLES = 1000


def evaluate(
    snapshot: Snapshot,
    truth: Input,
    hold: Hold,
    *,
    key: str,
    entity: str | None,
    examples: int,
    brief: bool,
    groupings: Callable[[str], DataFrame],
) -> Evaluation:
    """`groupings` gives a grouping's keys by match key. Of those, only the figures are given."""
    grouped = {f"{name}_key": name for name in snapshot.policy.settings.groupings}
    check_choice("key", key, (*KEYS, *grouped))
    if key in KEYS and KEYS[key] not in snapshot.records.columns:
        raise MatchlakeError("This run has no final_key: its policy has no `final` section.")
    if not 0 <= examples <= MAX_EXAMPLES:
        raise MatchlakeError(f"Ask for 0 to {MAX_EXAMPLES} examples, not {examples}.")
    known = read_truth(truth, snapshot.policy.settings.record, entity)
    labels = label_records(snapshot.records, known, hold)
    records = snapshot.records.join(labels, RECORD, "left")
    if key in grouped:
        keys = groupings(grouped[key]).select("match_key", key).toDF(MATCH_KEY, CLUSTER)
        records, brief = records.join(keys, MATCH_KEY), True
    else:
        records = records.withColumn(CLUSTER, F.col(KEYS[key]))
    names = snapshot.plan.main.pass_names
    windows = [] if brief else [window_column(number) for number in range(len(names))]
    labelled = hold(records.select(RECORD, CLUSTER, ENTITY, *windows).dropna(subset=[ENTITY]))
    met = hold(accuracy.cells(labelled))
    tally, count = together(lambda: accuracy.tally(met), snapshot.records.count)
    figures = Evaluation(
        key=key,
        records=count,
        labelled=tally.records,
        clusters=tally.clusters,
        entities=tally.entities,
        true_pairs=tally.true_pairs,
        false_pairs=tally.found_pairs - tally.right_pairs,
        missed_pairs=tally.true_pairs - tally.right_pairs,
        pairwise=tally.pairwise,
        b_cubed=tally.b_cubed,
    )
    if brief:
        return figures
    (shares, alone, in_none), (points, swept), (false_merges, misses) = together(
        lambda: accuracy.window_shares(labelled, len(names), tally.true_pairs),
        lambda: _sweep(snapshot, records, key),
        lambda: _mistakes(snapshot, labelled, met, key, examples),
    )
    return replace(
        figures,
        passes=tuple(map(PassShare, names, shares, alone)),
        in_no_window=in_none,
        sweep=tuple(points),
        sweep_records=swept,
        false_merges=false_merges,
        misses=misses,
    )


def _sweep(snapshot: Snapshot, records: DataFrame, key: str) -> tuple[list[SweepPoint], int]:
    matching = snapshot.plan.main
    if key == "final_key" and snapshot.plan.final:
        matching = snapshot.plan.final
        records = records.withColumn(window_column(0), F.col(MATCH_KEY))
    windows = map(window_column, range(len(matching.pass_names)))
    needed = dict.fromkeys([*matching.linking.columns, *matching.refinement.columns, *windows])
    sample = accuracy.sweep_sample(records, list(needed))
    entities = sample[ENTITY].to_numpy()
    return sweep(matching, sample, entities), pc.count(sample[ENTITY]).as_py()


def _mistakes(
    snapshot: Snapshot, labelled: DataFrame, met: DataFrame, key: str, count: int
) -> tuple[tuple[Mistake, ...], tuple[Mistake, ...]]:
    """A false merge is shown by the link that made it, where both its ends are labelled."""
    mixed, split = (accuracy.worst_groups(met, by, count) for by in (CLUSTER, ENTITY))
    if not mixed and not split:
        return (), ()
    links = tables.keyed_pairs(
        snapshot.table(tables.FINAL_LINKS if key == "final_key" else tables.LINKS)
    )
    merges = links.where(F.col("action") == MERGE)
    culprits = accuracy.wrong_links(labelled, merges, [one.key for one in mixed]) if mixed else {}
    mixed = [one._replace(pair=culprits.get(one.key, one.pair)) for one in mixed]
    wanted = sorted({record for one in (*mixed, *split) for record in one.pair})
    rows, between = _rows(snapshot, wanted), _links(links, wanted)

    def mistake(group: accuracy.Group, in_one_cluster: bool) -> Mistake:
        pair = rows.take(pc.index_in(pa.array(group.pair), rows[RECORD]))
        example = explain_pair(snapshot.policy, snapshot.plan, pair, in_one_cluster, between)
        return Mistake(group.key, group.records, group.wrong_pairs, example)

    return tuple(mistake(one, True) for one in mixed), tuple(mistake(one, False) for one in split)


def _rows(snapshot: Snapshot, wanted: list[str]) -> pa.Table:
    records = snapshot.records.where(F.col(RECORD).isin(wanted))
    records = records.drop(*hidden_columns(records))
    users = user_columns(records)
    texts = [as_text(column(name), records.schema[name].dataType).alias(name) for name in users]
    ours = [name for name in records.columns if name not in users]
    return collect(records.select(*texts, *ours))


def _links(links: DataFrame, wanted: list[str]) -> list[Link]:
    between = links.where(F.col("left").isin(wanted) & F.col("right").isin(wanted))
    rows = between.select("left", "right", "action", "rule", "score", "reason").collect()
    return [
        Link(split_record_key(left), split_record_key(right), *rest) for left, right, *rest in rows
    ]

"""A run's precision with no labels: the learner's model of its records judges its clusters."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from matching.columns import CLUSTER_SIZE, MATCH_KEY, RECORD
from matching.errors import MatchlakeError
from matching.labels.stage.sheets import shown_columns
from matching.learning.merged_pairs import MAX_MEMBERS, MergedPairs
from matching.learning.model import Hints, fit_model
from matching.learning.precision_range import PrecisionRange
from matching.learning.stage.sampling import as_texts, chance, draw_sample, text_columns
from matching.store.tables import Snapshot

# About so many records of whole clusters stand for all the merges.
CLUSTERED_ROWS = 30_000


@dataclass(frozen=True)
class Pairwise:
    precision_interval: tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    """The share of the `merged_pairs` that are right lies in the interval. `basis` says why."""

    run_id: int
    merged_pairs: int
    pairwise: Pairwise
    basis: str

    def as_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        return asdict(self)


def estimate_run(snapshot: Snapshot, run_id: int) -> Estimate:
    size, records = F.col(CLUSTER_SIZE), snapshot.records
    totals = (
        F.count("*"),
        F.sum(size - 1),
        F.sum(F.when(size > 1, F.least(size, F.lit(MAX_MEMBERS)))),
    )
    count, mates, shown = records.agg(*totals).collect()[0]
    if mates:
        found = _precision(records, shown_columns(snapshot), count, CLUSTERED_ROWS / shown)
    else:
        found = PrecisionRange(1, 1, "The run merged nothing.")
    return Estimate(run_id, (mates or 0) // 2, Pairwise(found.ends), found.basis)


def _precision(records: DataFrame, columns: list[str], count: int, rate: float) -> PrecisionRange:
    """A cluster is drawn at `rate` for each of its records, since large ones have most pairs."""
    names, lists = text_columns(records, columns)
    drawn_members = _members(records, rate)
    texts = records.select(RECORD, MATCH_KEY, CLUSTER_SIZE, *as_texts(records, names))
    drawn = draw_sample(texts, count, names, drawn_members)
    sample = replace(drawn.sample(names), lists=lists).without_crowds()
    try:
        model = fit_model(sample, Hints())[1]
    except MatchlakeError:
        return PrecisionRange(0, 1, "These records are too few, or say too little, to check it.")
    rows = drawn.rows.set_index(RECORD).loc[sample.keys]
    pivots, sizes = pd.factorize(rows[MATCH_KEY])[0], rows[CLUSTER_SIZE].to_numpy(float)
    members = np.where(rows.index.isin(drawn_members), pivots, -1 - np.arange(len(rows)))
    seen = pd.Series(members).groupby(members).transform("size").to_numpy().clip(2)
    stands_for = sizes * (sizes - 1) / (seen * (seen - 1)) / np.minimum(rate * sizes, 1)
    merged = MergedPairs.within(members, lambda left, _: stands_for[left])
    if not merged:
        return PrecisionRange(0, 1, "The merged records are all copies of others.")
    return model.precision(pivots, merged)


def _members(records: DataFrame, rate: float) -> list[str]:
    size = F.col(CLUSTER_SIZE)
    drawn = records.where((size > 1) & (chance(F.xxhash64(MATCH_KEY)) < size * rate))
    place = F.row_number().over(Window.partitionBy(MATCH_KEY).orderBy(F.xxhash64(RECORD), RECORD))
    first = drawn.select(RECORD, place.alias("place")).where(F.col("place") <= MAX_MEMBERS)
    return [row[RECORD] for row in first.collect()]

"""Scores for given pairs of records, whether or not they share a window."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.scoring.batch import Batch
from matching.scoring.in_windows import LinkRules
from matching.scoring.scores import best_of_rules

_OTHER = "_other"


def other_side(linking: LinkRules) -> list[Column]:
    """The compared columns, under the names that the second record of a pair has."""
    return [F.col(name).alias(f"{_OTHER}{name}") for name in linking.columns]


def score_pairs(pairs: DataFrame, linking: LinkRules, kept: Sequence[str]) -> DataFrame:
    """In: the compared columns, and again as `other_side`. Out: `kept`, rule, threshold, score.

    The rule is the one that wins the pair; the threshold is -1 if none is reached.
    """
    names = linking.columns
    used = {number for own in linking.passes for number in own}
    runs = [number in used for number in range(len(linking.rules))]

    def score(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            both = pa.table(
                {name: pa.concat_arrays([batch[name], batch[f"{_OTHER}{name}"]]) for name in names}
            )
            rows = np.arange(len(batch))
            allowed = np.tile(runs, (len(batch), 1))
            rule, threshold, scores = best_of_rules(
                linking.rules, Batch(both), rows, rows + len(batch), allowed
            )
            found = [
                pa.array(rule, pa.int32()),
                pa.array(threshold, pa.int32()),
                pa.array(scores, from_pandas=True),
            ]
            yield pa.record_batch(
                [*(batch[name] for name in kept), *found], [*kept, "rule", "threshold", "score"]
            )

    schema = pairs.select(*kept).schema.jsonValue()
    result = (
        type(pairs.schema)
        .fromJson(schema)
        .add("rule", "integer")
        .add("threshold", "integer")
        .add("score", "double")
    )
    return pairs.select(*kept, *names, *(f"{_OTHER}{name}" for name in names)).mapInArrow(
        score, result
    )

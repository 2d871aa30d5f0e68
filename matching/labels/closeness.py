"""How close each pair of a pool is, and in what way."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from matching.columns import RECORD
from matching.scoring.batch import Batch
from matching.scoring.rules import MERGE, Rule
from matching.scoring.scores import Scorer

# Stands in for the likeness of merged pairs, where a run has none that share a word.
_USUAL_LIKENESS = 0.7
# A pair whose words are as alike as a merged pair's is this close, whatever the policy says.
_CLOSENESS_BY_WORDS = 0.7
_TIE_BREAK = 0.02


def with_closeness(pairs: pd.DataFrame, records: pa.Table, rules: Sequence[Rule]) -> pd.DataFrame:
    """In: left, right, clusters, is_merged, likeness. Adds `closeness` and `pattern`.

    Closeness is about 0 for strangers and 1 where merging begins. It goes by the policy's score,
    and by `likeness`, the share of rare words, which can show what the policy overlooks. Pairs of
    one pattern agree and disagree in the same comparisons.
    """
    keys, batch = pd.Index(records[RECORD].to_pandas()), Batch(records)
    left, right = keys.get_indexer(pairs["left"]), keys.get_indexer(pairs["right"])
    scorers = [Scorer(rule, batch) for rule in rules]
    scored = [_towards_merging(one.rule, one.scores(left, right)) for one in scorers]
    usual = pairs["likeness"][pairs["is_merged"] & (pairs["likeness"] > 0)]
    likeness = pairs["likeness"] / (usual.median() if len(usual) else _USUAL_LIKENESS)
    by_words = _CLOSENESS_BY_WORDS * likeness.clip(upper=1)
    own = np.fmax(by_words, np.fmax.reduce(scored)) + _TIE_BREAK * likeness
    # If two clusters are one entity, all pairs between them are missed: the closest speaks for all.
    closest = own.groupby(pairs["clusters"]).transform("max")
    grades = np.hstack([_grades(one.rule, one.points(left, right)) for one in scorers])
    return pairs.assign(
        closeness=own.where(pairs["is_merged"], (own + closest) / 2),
        pattern=pd.util.hash_pandas_object(pd.DataFrame(grades), index=False).to_numpy(),
    )


def _towards_merging(rule: Rule, scores: np.ndarray) -> np.ndarray:
    """0 where every comparison fails, 1 at the merge threshold, and NaN where the rule is off."""
    merging = next((one for one in rule.thresholds if one.action == MERGE), rule.thresholds[-1])
    least = sum(min(one.otherwise, 0) for one in rule.comparisons)
    return (scores - least) / (merging.at - least if merging.at > least else 1)


def _grades(rule: Rule, points: np.ndarray) -> np.ndarray:
    """For each pair and comparison: 0 if blank, 1 if it disagrees, 2 if close, 3 if it agrees."""
    full = np.array([one.full_points for one in rule.comparisons])
    return (~np.isnan(points)).astype(np.int8) + (points > 0) + (points >= full)

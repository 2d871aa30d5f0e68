"""How close each pair of a pool is, and in what way."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from matching.columns import RECORD, split_record_key
from matching.scoring.batch import Batch
from matching.scoring.rules import MERGE, Rule
from matching.scoring.scores import Scorer

# Stands in for the likeness of merged pairs, where a run has none that share a word.
_USUAL_LIKENESS = 0.7
# A pair whose words are as alike as a merged pair's is this close, whatever the policy says.
_CLOSENESS_BY_WORDS = 0.7
_TIE_BREAK = 0.02


def with_closeness(pairs: pd.DataFrame, records: pa.Table, rules: Sequence[Rule]) -> pd.DataFrame:
    """In: left, right, clusters, is_merged, likeness. Adds `score`, `closeness` and `pattern`.

    The policy's score is scaled to about 0 for strangers and 1 where merging begins. Closeness goes
    by that, and by `likeness`, the share of rare words, which can show what the policy overlooks.
    Pairs of one pattern agree and disagree in the same comparisons.
    """
    keys, batch = pd.Index(records[RECORD].to_pandas()), Batch(records)
    left, right = keys.get_indexer(pairs["left"]), keys.get_indexer(pairs["right"])
    scorers = [Scorer(rule, batch) for rule in rules]
    score = np.fmax.reduce([_towards_merging(one.rule, one.scores(left, right)) for one in scorers])
    usual = pairs["likeness"][pairs["is_merged"] & (pairs["likeness"] > 0)]
    likeness = pairs["likeness"] / (usual.median() if len(usual) else _USUAL_LIKENESS)
    by_words = _CLOSENESS_BY_WORDS * likeness.clip(upper=1)
    own = np.fmax(by_words, score) + _TIE_BREAK * likeness
    # If two clusters are one entity, all pairs between them are missed: the closest speaks for all.
    closest = own.groupby(pairs["clusters"]).transform("max")
    grades = np.hstack([_grades(one.rule, one.points(left, right)) for one in scorers])
    return pairs.assign(
        score=score,
        closeness=own.where(pairs["is_merged"], (own + closest) / 2),
        pattern=pd.util.hash_pandas_object(pd.DataFrame(grades), index=False).to_numpy(),
    )


def against_rivals(pairs: pd.DataFrame, duplicate_free: Collection[str]) -> pd.DataFrame:
    """In: left, right, is_merged, closeness. Adds `is_within`: inside one duplicate-free source.

    A record has one match at most in such a source. If the run has given it one, that merged pair
    is the rival of its other pairs with the source, whose closeness is then 1 where they equal it.
    """
    if not duplicate_free:
        return pairs.assign(is_within=False)
    left, right = (
        pairs[end].map(lambda key: split_record_key(key)[0]) for end in ("left", "right")
    )
    ends = pd.concat(
        [
            pairs[["is_merged", "closeness"]].assign(record=pairs[end], other_source=source)
            for end, source in (("left", right), ("right", left))
        ]
    )
    holds_place = ends["is_merged"] & ends["other_source"].isin(duplicate_free)
    ends["rival"] = ends["closeness"].where(holds_place)
    rivals = ends.groupby(["record", "other_source"])["rival"].transform("max").to_numpy()
    to_beat = np.fmax(np.fmax(*rivals.reshape(2, -1)), 1)
    return pairs.assign(
        closeness=pairs["closeness"].where(pairs["is_merged"], pairs["closeness"] / to_beat),
        is_within=(left == right) & left.isin(duplicate_free),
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

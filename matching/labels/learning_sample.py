"""The pairs of a pool whose labels would teach most."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from matching.labels.pairs import DIFFERENT, MATCH, UNSURE, DrawnPair, Labels
from matching.labels.strata import FAR, MERGED_STRATA, NEAR_STRATA, by_priority, in_random_order

# Before any label: the share of each stratum that the run may have wrong.
_DOUBTS = dict(zip(MERGED_STRATA, (0.5, 0.2, 0.06, 0.02), strict=True))
_DOUBTS |= dict(zip(NEAR_STRATA, (0.35, 0.25, 0.15, 0.08, 0.04), strict=True))
# Those guesses count as so many labels of their stratum.
_WORTH_OF_A_GUESS = 4
# This share of a sample is of the closest pairs that no pass finds.
_UNFOUND_SHARE = 0.1
# This share is of pairs that score about the threshold: the lowest of those that reach it and the
# highest of those that do not, each band as a share of the number that reach it.
_BORDER_SHARE, _OVER, _UNDER = 0.8, 0.1, 0.1
# Where most merged pairs are in larger clusters, one pair's score decides too little for that.
_SMALL_CLUSTER = 10


def draw_for_learning(pool: pd.DataFrame, size: int, known: Labels, seed: int) -> list[DrawnPair]:
    """In: `strata.in_strata`, with score, pattern, in_window and left_cluster_size."""
    doubts = _doubts(pool, known)
    pool = pool.assign(is_on_border=_is_on_border(pool))[~_is_settled(pool, known)]
    unfound = pool[~pool["in_window"] & ~pool["is_merged"]].sort_values(
        ["closeness", "hash"], ascending=False
    )
    chosen = _unrepeated(unfound).head(int(np.ceil(_UNFOUND_SHARE * (size - 1))))
    border = pool[pool["is_on_border"]].drop(chosen.index, errors="ignore")
    border = _unrepeated(by_priority(border, border["weight"], seed))
    chosen = pd.concat([chosen, border.head(int(_BORDER_SHARE * size))])
    rest = pool.drop(chosen.index)
    turns = _by_turns(rest[~rest["is_on_border"]], doubts, seed)
    # Far pairs and repeated records come last: a small table may have nothing else.
    for candidates in (turns, rest[::-1]):
        fresh = candidates.drop(chosen.index, errors="ignore")
        chosen = pd.concat([chosen, fresh.head(size - len(chosen))])
    rows = in_random_order(chosen, seed)[["left", "right", "stratum"]]
    return [DrawnPair(*row) for row in rows.itertuples(index=False)]


def _is_on_border(pool: pd.DataFrame) -> pd.Series:
    """Whether a pair's own score is near the threshold, whatever clustering made of it."""
    merged = pool["weight"] * pool["is_merged"]
    if 2 * merged[pool["left_cluster_size"] <= _SMALL_CLUSTER].sum() <= merged.sum():
        return pd.Series(False, pool.index)
    ranked = pool.sort_values(["score", "hash"], ascending=False)
    reached = ranked["weight"][ranked["score"] >= 1].sum()
    return ranked["weight"].cumsum().between((1 - _OVER) * reached, (1 + _UNDER) * reached)


def _doubts(pool: pd.DataFrame, known: Labels) -> pd.Series:
    """A weight for each stratum, which rises where labels have shown the run to be wrong."""
    labels = pd.Series([known.get(pair) for pair in _pairs(pool)], pool.index, object)
    is_judged = labels.notna() & (labels != UNSURE)
    is_wrong = is_judged & ((labels == MATCH) != pool["is_merged"])
    wrong, judged = (
        one.groupby(pool["stratum"]).sum().reindex(list(_DOUBTS), fill_value=0)
        for one in (is_wrong, is_judged)
    )
    return (wrong + _WORTH_OF_A_GUESS * pd.Series(_DOUBTS)) / (judged + _WORTH_OF_A_GUESS)


def _is_settled(pool: pd.DataFrame, known: Labels) -> np.ndarray:
    """Whether each pair has a label, or other labels imply one."""
    entities = DisjointSet(record for pair in known for record in pair)
    for pair, label in known.items():
        if label == MATCH:
            entities.merge(*pair)

    def entities_of(pair: tuple[str, str]) -> frozenset[str]:
        return frozenset(entities[record] for record in pair)

    apart = {entities_of(pair) for pair, label in known.items() if label == DIFFERENT}
    named = list(entities)
    settled = (pool["left"].isin(named) & pool["right"].isin(named)).to_numpy(copy=True)
    settled[settled] = [
        pair in known or len(entities_of(pair)) == 1 or entities_of(pair) in apart
        for pair in _pairs(pool[settled])
    ]
    return settled


def _by_turns(pool: pd.DataFrame, doubts: pd.Series, seed: int) -> pd.DataFrame:
    """Strata take turns, the doubtful ones more often. Within one, rare patterns are favoured."""
    pool = pool[pool["stratum"] != FAR]
    of_pattern = pool.groupby(["stratum", "pattern"])["weight"].transform("sum")
    pool = by_priority(pool, pool["weight"] / np.sqrt(of_pattern.clip(1)), seed)
    varied = pd.concat([pool.head(0), *(_unrepeated(own) for _, own in pool.groupby("stratum"))])
    turn = (varied.groupby("stratum").cumcount() + 0.5) / varied["stratum"].map(doubts)
    return varied.iloc[np.argsort(turn.to_numpy(), kind="stable")]


def _unrepeated(pairs: pd.DataFrame) -> pd.DataFrame:
    """Only the first pair of each record, so that one odd record does not fill a sample."""
    ends = pd.Series(pairs[["left", "right"]].to_numpy().ravel())
    return pairs[~ends.duplicated().to_numpy().reshape(-1, 2).any(axis=1)]


def _pairs(pool: pd.DataFrame) -> Iterator[tuple[str, str]]:
    return zip(pool["left"], pool["right"], strict=True)

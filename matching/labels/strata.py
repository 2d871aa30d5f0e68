"""A pool of pairs in strata: the merged pairs and the near ones, each in bands of closeness."""

import numpy as np
import pandas as pd

from matching.labels.groups import lots

# Where each band ends. Merged pairs are counted from the weakest, as a share of them all. Near
# pairs are counted from the closest, in multiples of the number of merged pairs.
_MERGED_BANDS = (0.1, 0.3, 0.6)
_NEAR_BANDS = (0.04, 0.15, 0.4, 1, 2.5)
MERGED_STRATA = (1, 2, 3, 4)
NEAR_STRATA = (5, 6, 7, 8, 9)
# The closest pairs within duplicate-free sources, as many as in the first near band. They test
# that declaration. If it holds, more of them would only crowd out the misses.
WITHIN = 10
# The stratum of the pairs that are neither merged nor near.
FAR = 0

# Beyond the first two bands, a pair must be this close to be near. Each far pair in an audit
# would widen the interval of recall, and hardly any of them is a match.
_MIN_CLOSENESS = 0.6
# A run that merges little may miss much, so the bands are never narrower than for this many
# merged pairs, or this many a record.
_MIN_PAIRS, _MIN_PAIRS_A_RECORD = 50, 0.02


def in_strata(pairs: pd.DataFrame, records: int) -> pd.DataFrame:
    """In: left, right, weight, is_merged, is_within, closeness. Adds `stratum`, and `hash`."""
    hashes = pd.util.hash_pandas_object(pairs[["left", "right"]], index=False)
    pairs = pairs.assign(hash=hashes).sort_values(["closeness", "hash"], ignore_index=True)
    merged, others = pairs[pairs["is_merged"]], pairs[~pairs["is_merged"]][::-1]
    within, others = others[others["is_within"]], others[~others["is_within"]]
    total = merged["weight"].sum()
    weakest = _bands(merged, np.multiply(_MERGED_BANDS, total))
    scale = max(total, _MIN_PAIRS, _MIN_PAIRS_A_RECORD * records)
    closest = _bands(others, np.multiply(_NEAR_BANDS, scale))
    is_near = (closest < 2) | (others["closeness"] >= _MIN_CLOSENESS)
    strata = np.zeros(len(pairs), np.int64)
    strata[merged.index] = np.take(MERGED_STRATA, weakest)
    strata[others.index] = np.where(is_near, np.take([*NEAR_STRATA, FAR], closest), FAR)
    strata[within.index] = np.take(
        [WITHIN, FAR], _bands(within, np.multiply(_NEAR_BANDS[:1], scale))
    )
    return pairs.assign(stratum=strata)


def by_priority(pairs: pd.DataFrame, worth: pd.Series, seed: int) -> pd.DataFrame:
    """Adds `priority`, and sorts by it: a pair's chance of coming early goes with its worth."""
    priority = worth.to_numpy() / lots(pairs["hash"].to_numpy(), seed)
    return pairs.assign(priority=priority).iloc[np.argsort(-priority, kind="stable")]


def in_random_order(pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
    """So that a row's place tells nothing, and the first rows are a fair sample of them all."""
    return pairs.iloc[np.argsort(lots(~pairs["hash"].to_numpy(), seed))]


def _bands(pairs: pd.DataFrame, ends: np.ndarray) -> np.ndarray:
    before = pairs["weight"].cumsum() - pairs["weight"]
    return np.searchsorted(ends, before.to_numpy(), side="right")

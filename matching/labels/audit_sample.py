"""A stratified random sample of a pool, with the weights that lead back to all pairs."""

import numpy as np
import pandas as pd

from matching.labels.pairs import DrawnPair
from matching.labels.strata import (
    FAR,
    MERGED_STRATA,
    NEAR_STRATA,
    WITHIN,
    by_priority,
    in_random_order,
)

# Each stratum's share of the labels. A wrong merge costs most, so precision gets 70%. The weakest
# merges hold most errors and get more than their part, but little is lost if they do not.
_SHARES = dict(zip(MERGED_STRATA, (0.12, 0.16, 0.19, 0.23), strict=True))
_SHARES |= dict.fromkeys((*NEAR_STRATA, WITHIN), 0.06)
_MIN_OF_A_STRATUM = 2
MIN_AUDIT_SIZE = 20


def draw_audit(pool: pd.DataFrame, size: int, seed: int) -> list[DrawnPair]:
    """In: `strata.in_strata`. With the same seed, a larger sample holds every smaller one.

    This is priority sampling: a pair of the pool that stands for more pairs is likelier drawn.
    """
    pool = pool[pool["stratum"] != FAR]
    pool = by_priority(pool, pool["weight"], seed).reset_index(drop=True)
    place = pool.groupby("stratum").cumcount()
    turn = ((place + 0.5) / pool["stratum"].map(_SHARES)).where(place >= _MIN_OF_A_STRATUM, 0)
    is_drawn = pool.index.isin(np.lexsort((pool["stratum"], turn))[:size])
    drawn = pool[is_drawn]
    first_left_out = pool[~is_drawn].groupby("stratum")["priority"].max()
    weights = np.fmax(drawn["weight"], drawn["stratum"].map(first_left_out))
    totals = drawn["stratum"].map(pool.groupby("stratum")["weight"].sum())
    drawn = drawn.assign(
        weight=weights * totals / weights.groupby(drawn["stratum"]).transform("sum")
    )
    rows = in_random_order(drawn, seed)[["left", "right", "stratum", "weight"]]
    return [DrawnPair(*row) for row in rows.itertuples(index=False)]

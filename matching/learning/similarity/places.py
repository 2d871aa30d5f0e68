"""How far apart two records of one place lie."""

import numpy as np
from scipy.spatial import KDTree

from matching.fields.coordinates import metres_between, points
from matching.learning.aspects import Aspect
from matching.learning.blocking import BlockingKey, pairs_of
from matching.learning.similarity.features import VETO, Feature

METRES = np.array([50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000])
# Coordinates that a record shares with more records are a town's, and not its subject's own.
MAX_AT_ONE_POINT = 20
# Equal names mark duplicates at a distance where they are so many times as common as by chance.
MIN_LIFT = 4
# More records of one name, or more places to count neighbours of, would take long.
MAX_OF_ONE_NAME, MAX_CENTRES = 100, 2000


def place_features(place: Aspect, name: Aspect) -> list[Feature]:
    """Rewards for being near, and a penalty that keeps a chain's branches apart."""
    sharing = place.uniform_counts[place.codes[place.codes >= 0]]
    if place.reading.is_list or not len(sharing) or np.median(sharing) > MAX_AT_ONE_POINT:
        return []
    reach = _reach(place, name)
    steps = {reach // 5: None, reach: None, 2 * reach: VETO}
    return [Feature(place, {"using": "distance", "tolerance": at}, steps[at]) for at in steps]


def _reach(place: Aspect, name: Aspect) -> int:
    """The greatest distance at which equal names are still far commoner than by chance."""
    is_placed = place.codes >= 0
    where = np.full((len(is_placed), 3), np.nan)
    where[is_placed] = points(place.values.drop_null())
    left, right = np.divmod(
        pairs_of((BlockingKey.of(name).rare(MAX_OF_ONE_NAME),), len(where)), len(where)
    )
    apart = metres_between(where[left], where[right])
    seen = np.histogram(apart, [0, *METRES])[0]
    # A regional chain's branches are closer than chance too, but have many records between them.
    some = where[is_placed][:MAX_CENTRES]
    around = KDTree(some).count_neighbors(KDTree(where[is_placed]), METRES) / len(some) - 1
    by_chance = len(apart) * np.diff(around, prepend=0) / is_placed.sum()
    is_near = (seen > MIN_LIFT * (by_chance + 1)) & (around < MAX_AT_ONE_POINT)
    return int(METRES[is_near].max(initial=METRES[0]))

"""Keys for the clusters that writes have touched: those that the next run will give them."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from matching.keys.heirs import inherited_keys
from matching.lookup.overlay import GONE, Place
from matching.lookup.view import View
from matching.store.write_log import Journal

_KEY_BYTES = 10


@dataclass
class Named:
    """`places` has those of the records that may have changed key, with their keys.

    Of those keys, no run has published the `promised`, and the `created` were made just now.
    `joined` has, for a key, the keys that have ended and whose records it took.
    """

    places: dict[str, Place] = field(default_factory=dict)
    promised: set[str] = field(default_factory=set)
    created: set[str] = field(default_factory=set)
    joined: dict[str, list[str]] = field(default_factory=dict)


def name_clusters(view: View, journal: Journal, rows: Sequence[int]) -> Named:
    """The overlay must have all of the journal's writes. Each new key is promised there."""
    places, holders = _rivals(view, rows)
    clusters, named = defaultdict(list), Named()
    for place in places:
        clusters[place.pivot].append(place)
    inherited = inherited_keys(view.claims(places)) if places else {}
    living = {claims[0].key for claims in inherited.values()}
    for pivot, members in clusters.items():
        if claims := inherited.get(pivot):
            _, _, key, is_promised, number = claims[0]
        else:
            # With a number of its own, since a run may have taken in all the writes already.
            key, is_promised = secrets.token_hex(_KEY_BYTES), True
            number = journal.count_to(journal.last + 1)
            named.created.add(key)
        if is_promised:
            named.promised.add(key)
            if (records := {one.record for one in members}) != holders.get(key):
                journal.promise(key, records, number, is_new=True)
        named.joined[key] = sorted({one.key for one in members} - living - {""})
        named.places |= {one.record: one._replace(key=key) for one in members}
    view.overlay.set_places(
        named.places[one.record] for one in places if named.places[one.record] != one
    )
    return named


def _rivals(view: View, rows: Sequence[int]) -> tuple[list[Place], dict[str, set[str]]]:
    """The components of these rows, and of all records that have a claim to one of their keys.

    Also gives the records to which each of their new keys is promised.
    """
    overlay = view.overlay
    found: dict[int, Place] = {}
    holders: dict[str, set[str]] = defaultdict(set)
    fresh = overlay.places("row", rows)
    while fresh:
        found |= {one.row: one for one in fresh}
        promised = view.promises(record=[one.record for one in fresh])
        keys = list({one.key for one in promised if one.is_new} - set(holders))
        for promise in view.promises(key=keys) if keys else ():
            holders[promise.key].add(promise.record)
        related = [
            *overlay.places("component", {one.component for one in fresh} - {GONE}),
            *overlay.places("published", {one.published for one in fresh} - {None}),
            *overlay.places("record", set().union(*(holders[key] for key in keys))),
        ]
        fresh = list({one for one in related if one.row not in found and one.component != GONE})
    return [one for one in found.values() if one.component != GONE], holders

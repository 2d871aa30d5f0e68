"""Keys for the clusters that writes have touched: those that the next run will give them."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from matching.keys.heirs import inherited_keys
from matching.lookup.overlay import GONE, Place
from matching.lookup.view import View
from matching.store.write_log import Journal

_KEY_BYTES = 10


@dataclass
class Named:
    """`places` has those of the records that may have changed key, with their keys.

    The keys in `created` were made just now. `joined` has, for a key, the keys that have ended and
    whose records it took.
    """

    places: dict[str, Place] = field(default_factory=dict)
    created: set[str] = field(default_factory=set)
    joined: dict[str, list[str]] = field(default_factory=dict)


def name_clusters(
    view: View, journal: Journal, rows: Sequence[int], written: Collection[str] = ()
) -> Named:
    """The overlay must have all of the journal's writes. Each change of key is promised there."""
    if not (places := _rivals(view, rows)):
        return Named()
    clusters, named = defaultdict(list), Named()
    for place in places:
        clusters[place.pivot].append(place)
    claims = view.claims(places)
    # A write during a run was promised a key by the run before, which the new one may have moved.
    published = {one.key for one in claims if not one.is_promised}
    taken = set(filter(view.is_taken, {one.key for one in claims} - published))
    inherited = inherited_keys(
        one._replace(is_rewritten=one.record in written) for one in claims if one.key not in taken
    )
    living = {keys[0] for keys in inherited.values()}
    for pivot, members in clusters.items():
        if pivot in inherited:
            key = inherited[pivot][0]
        else:
            named.created.add(key := secrets.token_hex(_KEY_BYTES))
        named.joined[key] = sorted({one.key for one in members} - living - {""})
        named.places |= {one.record: one._replace(key=key) for one in members}
    current = {one.record: one.key for one in claims if one.is_current}
    if moved := {name: p.key for name, p in named.places.items() if p.key != current.get(name)}:
        journal.promise(moved)
    view.overlay.set_places(
        named.places[one.record] for one in places if named.places[one.record] != one
    )
    return named


def _rivals(view: View, rows: Sequence[int]) -> list[Place]:
    """The components of these rows, and of all records that have a claim to one of their keys."""
    overlay = view.overlay
    found: dict[int, Place] = {}
    known: set[str] = set()
    fresh = overlay.places("row", rows)
    while fresh:
        found |= {one.row: one for one in fresh}
        keys = {one.key for one in view.promises(record=[one.record for one in fresh])}
        keys = keys.union(one.published for one in fresh if one.published) - known
        known |= keys
        promised = {one.record for one in view.promises(key=list(keys))} if keys else ()
        related = [
            *overlay.places("component", {one.component for one in fresh} - {GONE}),
            *overlay.places("published", keys),
            *overlay.places("record", promised),
        ]
        fresh = list({one for one in related if one.row not in found and one.component != GONE})
    return [one for one in found.values() if one.component != GONE]

"""Search, which is not matching: the clusters that hold some standard values."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from matching.columns import split_record_key
from matching.errors import MatchlakeError
from matching.fields.values import MAX_VALUES
from matching.lookup.answers import Found, SearchAnswer
from matching.lookup.limits import MAX_FOUND
from matching.lookup.mapped_tables import numbered
from matching.lookup.overlay import GONE, Place
from matching.lookup.questions import LISTS, RecordError, by_name_key, printable, value_text
from matching.lookup.search_keys import Sought, group_of, plan_search
from matching.lookup.view import View
from matching.policy.mapping import name_key


def search(view: View, values: Mapping[str, Any]) -> SearchAnswer:
    """A cluster is found if it holds all the values, or any identifying one."""
    given, names = by_name_key(values), view.served.search_names
    spelled = list(values)
    try:
        wanted = plan_search(names, spelled)
    except MatchlakeError as error:
        raise RecordError(str(error)) from None
    holders: dict[Sought, list[Place]] = {}
    invalid = []
    for sought in wanted:
        texts = {name: _texts(sought, name, given.get(name_key(name))) for name in sought.columns}
        (_, keys), (is_given,) = sought.keys(texts.__getitem__)
        if is_given:
            holders[sought] = _holders(view, sought, numbered(keys))
            invalid += [sought.name] * (not len(keys))
    if not holders:
        raise RecordError("There is no value to search for. A placeholder, such as n/a, is none.")

    clusters = {sought: {one.key for one in places} for sought, places in holders.items()}
    identified = (own for sought, own in clusters.items() if sought.is_identifying)
    found = set.intersection(*clusters.values()).union(*identified)
    agreed = {key: [one.name for one, own in clusters.items() if key in own] for key in found}
    shown = sorted(found, key=lambda key: (-len(agreed[key]), key))[:MAX_FOUND]
    votes = Counter((p.key, p.record) for own in holders.values() for p in own if p.key in found)
    best: dict[str, str] = {}
    for key, record in sorted(votes, key=lambda pair: (-votes[pair], pair)):
        best.setdefault(key, record)
    matches = [
        Found(key, agreed[key], *split_record_key(best[key]), golden, view.groupings(key))
        for key, golden in zip(shown, view.golden(shown), strict=True)
    ]
    ignored = [printable(name) for name in spelled if name_key(name) not in names]
    return SearchAnswer(view.index.run.run_id, matches, len(found), ignored, invalid)


def _texts(sought: Sought, name: str, value: Any) -> pa.Array:
    if sought.join or not isinstance(value, LISTS):
        return pa.array([value_text(name, value, sought.spec)], pa.string())
    if len(value) > MAX_VALUES:
        raise RecordError(f'"{name}" holds {len(value):,} values; the limit is {MAX_VALUES}.')
    return pa.array([[value_text(name, one, sought.spec) for one in value]], pa.list_(pa.string()))


def _holders(view: View, sought: Sought, digests: np.ndarray) -> list[Place]:
    fields = (one for one in view.served.search_fields if group_of(one) == group_of(sought.spec))
    rows = [view.holders(view.index.kind_of(spec), digests)[1] for spec in fields]
    return [one for one in view.places(np.unique(np.concatenate(rows))) if one.component != GONE]

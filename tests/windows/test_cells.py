"""Coordinates, and the window keys that keep neighbours together."""

import numpy as np
import pyarrow as pa
import pytest

from matching.errors import PolicyError
from matching.fields.coordinates import coordinates, metres_between, points
from matching.fields.window_keys import KeyPart, window_keys
from tests.trials import points_rule, policy_of


@pytest.mark.parametrize(("north", "east"), [(40.4, -80), (0, 179.995), (89.98, 0)])
def test_neighbours_share_a_key_and_far_places_do_not(north, east):
    offsets = np.random.default_rng(0).uniform(0, 0.02, (200, 2))
    texts = [f"{north + up:f} {(east + along + 180) % 360 - 180:f}" for up, along in offsets]
    values = coordinates(pa.array([*texts, None]))
    *keys, blank = window_keys([KeyPart("f", within=100)], {"f": values}).to_pylist()
    meet = np.array([[not set(one).isdisjoint(other) for other in keys] for one in keys])
    places = points(values.drop_null())
    apart = metres_between(places[:, None], places[None])
    assert (apart <= 100).sum() > len(keys) and not blank
    assert meet[apart <= 100].all() and not meet[apart > 700].any()


def test_what_is_no_place_has_no_value():
    texts = ["0,0", "0.0 0.0", "91.0, 5", "5.0, 181", "52,5", "52,5,13", "52.5", "north"]
    assert coordinates(pa.array(texts)).null_count == len(texts)


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ({"type": "coordinates", "of": ["a", "b"]}, "two `decimal` fields"),
        ("text", "`within` takes a `coordinates` field"),
    ],
)
def test_mistakes_are_named(place, message):
    rules = {"rule": points_rule({"field": "place", "weight": 1})}
    passes = {"near": {"window": [{"field": "place", "within": 50}]}}
    with pytest.raises(PolicyError, match=message):
        policy_of({"a": "decimal", "b": "text", "place": place}, rules, passes)

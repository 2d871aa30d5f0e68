import pytest

from matching.profiling.profiles import FieldProfile, percent_of


@pytest.mark.parametrize(
    ("counts", "kinds"),
    [
        ({"values": 900, "unique": 300, "commonest": (("a", 30), ("b", 20))}, []),
        ({}, ["empty"]),
        ({"values": 499, "unique": 100}, ["mostly_empty"]),
        ({"values": 500, "unique": 100}, []),
        ({"invalid": 1000}, ["invalid"]),
        ({"values": 400, "unique": 100, "invalid": 600}, ["mostly_invalid"]),
        ({"values": 1000, "unique": 990}, ["unique"]),
        ({"values": 1000, "unique": 500, "commonest": (("a", 60), ("b", 4))}, ["placeholder"]),
        ({"values": 1000, "unique": 2, "commonest": (("f", 520), ("m", 480))}, []),
    ],
)
def test_warnings(counts, kinds):
    found = FieldProfile("name", "name", "text", records=1000, **counts).warnings
    assert [one.kind for one in found] == kinds


def test_a_percentage_is_not_rounded_to_none_or_all():
    shown = [percent_of(part, 10**6) for part in (0, 1, 333_333, 10**6 - 1, 10**6)]
    assert shown == ["0%", "0.1%", "33.3%", "99.9%", "100%"]

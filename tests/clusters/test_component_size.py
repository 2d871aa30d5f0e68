import pytest

import matching
from tests.stores import contacts, groups, keys_in, people

# Six links among the first four, and one more between the others.
RECORDS = "a - 1 -; b - 1 -; c - 1 -; d - 1 -; e - 2 -; f - 2 -"


def test_a_component_too_large_for_a_guard_stops_the_run(spark, tmp_path):
    def run(store, *overrides):
        matching.run(contacts(*overrides), people(spark, RECORDS), tmp_path / store, spark=spark)
        return groups(keys_in(tmp_path / store))

    with pytest.raises(
        matching.LimitError, match=r"4 records, the first of them default:a, .* 6 links"
    ):
        run("guarded", "max_component_links=5", "guards.max_size=3")
    assert run("guarded", "max_component_links=6", "guards.max_size=3") == "a b c | d | e f"
    assert run("unguarded", "max_component_links=5") == "a b c d | e f"

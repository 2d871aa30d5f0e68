import shutil

import pytest

import matching
from matching.errors import StoreDamagedError
from matching.lookup.answering import Lookup
from matching.lookup.following import Follower
from matching.web.lookup import building_apart
from tests.stores import contacts, people


@pytest.mark.long
def test_another_process_builds_the_index_or_says_why_not(spark, tmp_path, cache, monkeypatch):
    store = tmp_path / "store"
    matching.run(contacts(), people(spark, "a ann 111 -"), store)
    monkeypatch.setattr(building_apart, "_MIN_RECORDS", 0)
    monkeypatch.delattr(building_apart, "build_index")  # In this process only.
    lookup = Lookup(Follower(store, building_apart.build_apart))
    assert lookup.find({"phone": "111"}).verdict == "match"

    shutil.rmtree(cache)
    for path in list((store / "merged_records").rglob("*.parquet")):
        path.unlink()
    with pytest.raises(StoreDamagedError, match="is missing"):
        Follower(store, building_apart.build_apart)

import pytest

from matching.engine.base import engine_of
from matching.engine.delta.tables import DeltaTables
from matching.engine.scratch import Scratch


def test_a_cluster_with_no_store_computes_again_what_an_executor_lost(jvm, monkeypatch):
    monkeypatch.setattr(type(engine_of(jvm)), "is_local", False)
    stored = jvm.sparkContext._jsc.getPersistentRDDs
    known = set(stored())
    with Scratch(jvm, None) as space:
        held = space.hold(jvm.range(100).selectExpr("id * 2 AS even"))
        assert held.count() == 100
        (lost,) = set(stored()) - known
        stored()[lost].unpersist(True)
        assert held.groupBy().sum().first()[0] == 9900
    assert not held.storageLevel.useMemory


@pytest.mark.long
def test_only_a_reader_does_without_the_right_to_write_beside_the_store(jvm, tmp_path, monkeypatch):
    tables = DeltaTables(jvm, str(tmp_path / "store"))
    # Not even root can make a folder where a broken link stands.
    (tmp_path / "store").symlink_to(tmp_path / "gone" / "away")
    monkeypatch.setattr(type(engine_of(jvm)), "is_local", False)
    with Scratch(jvm, tables) as space:
        assert space.hold(jvm.range(100)).count() == 100
    with pytest.raises(Exception, match="Mkdirs failed"):
        Scratch(jvm, tables, writer=True).hold(jvm.range(100))

from matching.engine.base import engine_of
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

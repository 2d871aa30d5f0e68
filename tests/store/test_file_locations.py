"""A folder is the same folder to Spark and to Python, whatever Spark's default file system."""

import pytest

import matching
from matching.engine.base import Engine
from matching.engine.delta.tables import DeltaTables
from tests.stores import contacts, groups, keys_in, people


def test_a_file_uri_names_a_folder(spark, tmp_path):
    store = tmp_path / "my store"
    matching.run(contacts(), people(spark, "a ann 1 -; b bo 1 -"), store.as_uri(), spark=spark)
    assert groups(keys_in(store)) == "a b"
    with pytest.raises(matching.MatchlakeError, match="three slashes"):
        DeltaTables(spark, "file://nfs/store")


def test_on_a_cluster_only_a_bare_path_is_on_the_default_file_system(jvm, monkeypatch):
    monkeypatch.setattr(Engine, "is_local", False)
    assert DeltaTables(jvm, "file:///nfs/store").path("runs") == "file:/nfs/store/runs"
    assert DeltaTables(jvm, "/crm/store").path("runs") == "/crm/store/runs"


def test_a_local_spark_with_another_default_file_system_writes_to_the_folder(jvm, tmp_path):
    # A file system that has nothing mounted, so that any path which is left to it fails.
    jvm.conf.set("fs.defaultFS", "viewfs://nothing/")
    try:
        tables = DeltaTables(jvm, str(tmp_path / "my 100% store"))
        tables.replace("numbers", jvm.range(3))
        tables.append("numbers", jvm.range(2))
        assert (tables.version("numbers"), tables.read("numbers").count()) == (1, 5)
    finally:
        jvm.conf.unset("fs.defaultFS")

"""Spark reads a pinned version as its files, but only where that gives what Delta would."""

import pytest

from matching.engine.delta.plain_files import read_files
from matching.engine.delta.tables import DeltaTables

pytestmark = pytest.mark.long


def numbers(tables, version):
    return sorted(row[0] for row in tables.read("numbers", version).collect())


def is_read_as_files(tables, version):
    return read_files(tables.spark, tables.log("numbers"), version) is not None


def test_each_version_has_its_own_rows_and_columns(jvm, tmp_path):
    tables = DeltaTables(jvm, str(tmp_path / "my store"))
    tables.replace("numbers", jvm.range(2))
    tables.append("numbers", jvm.range(5, 6).selectExpr("id", "'new' AS note"))
    assert is_read_as_files(tables, 0) and is_read_as_files(tables, 1)
    assert (numbers(tables, 0), tables.read("numbers", 0).columns) == ([0, 1], ["id"])
    assert dict(tables.read("numbers", 1).collect()) == {0: None, 1: None, 5: "new"}


def test_rows_under_a_deletion_vector_stay_deleted(jvm, tmp_path):
    tables = DeltaTables(jvm, str(tmp_path))
    tables.replace("numbers", jvm.range(4).coalesce(1))
    table = tables.identifier("numbers")
    jvm.sql(f"ALTER TABLE {table} SET TBLPROPERTIES (delta.enableDeletionVectors = true)")
    jvm.sql(f"DELETE FROM {table} WHERE id = 1")
    assert numbers(tables, tables.version("numbers")) == [0, 2, 3]


@pytest.mark.parametrize(("folder", "name"), [("store", "my number"), ("store{1}", "number")])
def test_delta_reads_mapped_columns_and_unusual_paths(jvm, tmp_path, folder, name):
    tables = DeltaTables(jvm, str(tmp_path / folder))
    tables.replace("numbers", jvm.range(2).toDF(name))
    assert not is_read_as_files(tables, 0)
    assert numbers(tables, 0) == [0, 1]

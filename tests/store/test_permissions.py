import os
import stat

import pytest

import matching
from tests.stores import contacts, people


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0o002)
    yield
    os.umask(before)


def access(path):
    return stat.S_IMODE(path.stat().st_mode) & 0o777


@pytest.mark.parametrize(
    ("parent", "of_store", "of_files"), [(0o1777, 0o700, 0o600), (0o2775, 0o770, 0o660)]
)
def test_only_a_folder_for_a_group_shares_what_is_made_in_it(
    spark, tmp_path, parent, of_store, of_files
):
    tmp_path.chmod(parent)
    matching.run(contacts(), people(spark, "a ann 1 -; b bob 1 -"), tmp_path / "store")
    opened = matching.open_store(tmp_path / "store")
    opened.export("golden_records", tmp_path / "out.csv")
    opened.report().save(tmp_path / "out.html")
    assert access(tmp_path / "store") == of_store
    assert [access(path) for path in tmp_path.glob("out.*")] == [of_files] * 2


def test_an_empty_folder_is_closed_but_a_later_choice_stands(spark, tmp_path):
    (store := tmp_path / "store").mkdir()
    opened, export = matching.open_store(store), tmp_path / "out.csv"
    opened.publish(contacts())
    assert access(store) == 0o700
    store.chmod(0o755)
    export.touch(0o644)
    matching.run(None, people(spark, "a ann 1 -"), store)
    opened.export("match_keys", export)
    assert (access(store), access(export)) == (0o755, 0o644)

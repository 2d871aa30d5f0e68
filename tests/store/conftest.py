import shutil

import pytest

import matching
from tests.store.nights import FIRST, SECOND
from tests.stores import contacts, people


@pytest.fixture(scope="session")
def two_nights(spark, tmp_path_factory):
    """A store with every kind of table that a plain policy needs. Record 13 is deleted."""
    folder = tmp_path_factory.mktemp("two_nights") / "store"
    matching.run(contacts(), people(spark, FIRST), folder)
    opened = matching.open_store(folder, spark)
    opened.publish(contacts())
    opened.unmerge("private-13", "a", why="why-i-asked")
    matching.run(contacts(), people(spark, SECOND), folder)
    return folder


@pytest.fixture
def store(two_nights, tmp_path):
    return shutil.copytree(two_nights, tmp_path / "store")


@pytest.fixture
def uri_of(jvm, tmp_path):
    """Names a folder by a URI of Hadoop's, so that Python cannot reach it as a folder."""
    hadoop = jvm.sparkContext._jsc.hadoopConfiguration()
    hadoop.set(
        f"fs.viewfs.mounttable.{tmp_path.name.replace('_', '-')}.link./local", tmp_path.as_uri()
    )
    root = f"viewfs://{tmp_path.name.replace('_', '-')}/local"
    return lambda folder: f"{root}/{folder.relative_to(tmp_path)}"

import hashlib
import socket

import pytest

from matching.engine.jars import fetch_jar, jar_paths
from matching.errors import MatchlakeError

CONTENT = b"the bytes of a JAR"
COORDINATE = "org.example:driver:1.0"
PIN = hashlib.sha256(CONTENT).hexdigest()

# Spark's own Ivy fetches them.
pytestmark = pytest.mark.jvm


@pytest.fixture
def published(tmp_path, monkeypatch):
    """A JAR in a mirror of its own, and an empty cache."""
    jar = tmp_path / "mirror/org/example/driver/1.0/driver-1.0.jar"
    jar.parent.mkdir(parents=True)
    jar.write_bytes(CONTENT)
    monkeypatch.setenv("MATCHLAKE_MAVEN_REPOSITORY", (tmp_path / "mirror").as_uri())
    monkeypatch.setenv("MATCHLAKE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("MATCHLAKE_JARS", raising=False)
    return jar


def test_a_jar_is_fetched_once(published):
    assert fetch_jar(COORDINATE, PIN).read_bytes() == CONTENT
    published.unlink()
    assert fetch_jar(COORDINATE, PIN).read_bytes() == CONTENT


def test_a_damaged_download_is_not_kept(published, tmp_path):
    published.write_bytes(CONTENT[:-1])
    with pytest.raises(MatchlakeError, match="does not match its checksum"):
        fetch_jar(COORDINATE, PIN)
    assert not list((tmp_path / "cache").rglob("driver*"))


def test_a_folder_of_jars_needs_no_repository(published, monkeypatch):
    monkeypatch.setenv("MATCHLAKE_JARS", str(published.parent))
    monkeypatch.setenv("MATCHLAKE_MAVEN_REPOSITORY", (published.parent / "none").as_uri())
    assert fetch_jar(COORDINATE, PIN) == published


def test_an_unreachable_repository_names_the_ways_out(published, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("MATCHLAKE_MAVEN_REPOSITORY", address)
        with pytest.raises(MatchlakeError, match=r"refused.*_MAVEN_REPOSITORY.*MATCHLAKE_JARS"):
            jar_paths("4.1.4")


def test_a_mirror_that_lacks_the_jar_is_named(published):
    published.unlink()
    with pytest.raises(MatchlakeError, match=r"driver-1\.0\.jar from file:.*: not found"):
        fetch_jar(COORDINATE, PIN)


def test_a_fetch_without_java_asks_for_it(published, tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(MatchlakeError, match="Install Java"):
        fetch_jar(COORDINATE, PIN)


def test_a_password_in_the_mirror_is_not_repeated(published, monkeypatch):
    monkeypatch.setenv("MATCHLAKE_MAVEN_REPOSITORY", "file://me:secret@/mirror")
    with pytest.raises(MatchlakeError, match="cannot hold a password") as refusal:
        fetch_jar(COORDINATE, PIN)
    assert "secret" not in str(refusal.value)


def test_an_unknown_spark_is_named(published):
    with pytest.raises(MatchlakeError, match=r"Spark 3\.3\.2"):
        jar_paths("3.3.2")

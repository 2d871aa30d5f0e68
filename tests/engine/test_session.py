import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from matching.engine import local_spark, session
from matching.engine.session import spark_session
from matching.errors import MatchlakeError


def test_the_active_session_is_found_from_any_thread(spark):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(spark_session).result() is spark


def test_a_given_session_is_used_as_it_is(jvm):
    own = jvm.newSession()
    assert spark_session(own) is own


def test_local_spark_listens_only_on_loopback(jvm):
    java = psutil.Process(jvm.sparkContext._gateway.proc.pid)
    listening = {each.laddr.ip for each in java.net_connections() if each.status == "LISTEN"}
    assert listening
    assert listening <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_workers_run_this_python(jvm):
    def prefix(batches):
        import sys

        return (batch.assign(id=sys.prefix) for batch in batches)

    assert jvm.range(1).mapInPandas(prefix, "id string").first().id == sys.prefix


@pytest.mark.jvm
def test_the_users_settings_have_the_last_word(monkeypatch):
    monkeypatch.setenv("MATCHLAKE_MEMORY", "3g")
    monkeypatch.setenv(
        "MATCHLAKE_SPARK_CONF", "spark.master=local[7] a='b c=d' spark.driver.extraClassPath=my.jar"
    )
    settings = local_spark.local_settings()
    assert settings["spark.driver.memory"] == "3g"
    assert (settings["spark.master"], settings["a"]) == ("local[7]", "b c=d")
    assert "delta-spark" in settings["spark.driver.extraClassPath"]
    assert settings["spark.driver.extraClassPath"].endswith("my.jar")


@pytest.mark.jvm
@pytest.mark.parametrize(
    ("environment", "message"),
    [
        ({"PATH": "", "JAVA_HOME": ""}, "Install Java"),
        ({"JAVA_HOME": "no-such-folder"}, "has no bin/java"),
        ({"MATCHLAKE_SPARK_CONF": "spark.master"}, "KEY=VALUE"),
    ],
)
def test_a_machine_that_cannot_start_spark_is_told_why(monkeypatch, environment, message):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(MatchlakeError, match=message):
        local_spark.start()


def test_missing_pyspark_names_the_extra(monkeypatch):
    monkeypatch.setattr(session, "find_spec", lambda name: None)
    with pytest.raises(MatchlakeError, match='"spark" extra'):
        session.active_or_local_spark()

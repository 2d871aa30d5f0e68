import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from matching.engine.embedded import embedded_session, speak_to
from matching.engine.jars import require_java
from matching.engine.session import active_or_local_spark, spark_session, started_by
from matching.errors import MatchlakeError

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# In the environment, so that a command which a test starts gets the same small, quick Spark.
os.environ.setdefault("MATCHLAKE_MEMORY", "2g")
os.environ.setdefault(
    "MATCHLAKE_SPARK_CONF",
    "spark.master=local[2] spark.sql.shuffle.partitions=2 "
    "spark.driver.extraJavaOptions='-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m'",
)
# MATCHLAKE_ENGINE=spark runs every test on Spark.
os.environ.setdefault("MATCHLAKE_ENGINE", "embedded")
IS_ALL_ON_SPARK = os.environ["MATCHLAKE_ENGINE"] == "spark"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "jvm" in item.fixturenames:
            item.add_marker("jvm")
        needs_java = item.get_closest_marker("jvm")
        # One worker starts the JVM, and a module's fixtures are made once.
        item.add_marker(pytest.mark.xdist_group("jvm" if needs_java else item.path.stem))
        if needs_java and not has_java():
            item.add_marker(pytest.mark.skip(reason="Spark's tests need Java 17 or 21"))


def pytest_sessionstart():
    if os.environ.get("MATCHLAKE_REQUIRE_SPARK") and not has_java():
        raise pytest.UsageError("MATCHLAKE_REQUIRE_SPARK is set, but there is no Java.")


@cache
def has_java():
    try:
        require_java()
    except MatchlakeError:
        return False
    return True


@cache
def jvm_session():
    session = active_or_local_spark()
    # Compiling is a third of a tiny run. Processes that a test starts still compile.
    session.conf.set("spark.sql.codegen.factoryMode", "NO_CODEGEN")
    return session


def usual_session():
    return jvm_session() if IS_ALL_ON_SPARK else embedded_session()


@pytest.fixture(scope="session")
def spark():
    """The embedded engine. Calls that name no session get it too."""
    with started_by(usual_session):
        yield usual_session()


@pytest.fixture
def jvm(monkeypatch):
    """Spark itself, for what only it does. Calls and commands that name no engine get it too."""
    monkeypatch.setenv("MATCHLAKE_ENGINE", "spark")
    with started_by(jvm_session):
        yield spark_session()
    speak_to(usual_session())


@pytest.fixture(
    params=["embedded", pytest.param("spark", marks=[pytest.mark.jvm, pytest.mark.long])]
)
def engine(request):
    """Each engine in turn."""
    if request.param == "embedded" and IS_ALL_ON_SPARK:
        pytest.skip("MATCHLAKE_ENGINE is spark")
    return request.getfixturevalue("jvm" if request.param == "spark" else "spark")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and examples that sits beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the public data sets in ../shared, which are not part of the project")
    return folder

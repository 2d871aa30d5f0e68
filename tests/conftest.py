import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from matching.engines.session import spark_session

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


@pytest.fixture(scope="session")
def spark():
    session = spark_session()
    # Compiling is a third of a tiny run. Processes that a test starts still compile.
    session.conf.set("spark.sql.codegen.factoryMode", "NO_CODEGEN")
    yield session
    session.stop()


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and examples that sits beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the public data sets in ../shared, which are not part of the project")
    return folder

"""Connected components by GraphFrames, in a session where it works."""

import re
from importlib import metadata

from packaging.version import Version
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from matching.engine.base import engine_of
from matching.engine.frames import Hold
from matching.errors import MatchlakeError

# Earlier versions can give wrong components without a word.
_OLDEST_VERSION = Version("0.10.1")
_LOST_CHECKPOINT = re.compile(r"Checkpoint block \S+ not found")


class GraphFramesUnusableError(MatchlakeError):
    def __init__(self) -> None:
        super().__init__(
            "GraphFrames is not available in this session. It needs Spark, graphframes-py "
            f"{_OLDEST_VERSION} or later, the JARs of the same version and, on a Connect server, "
            "its plug-in. --resolver contraction gives the same clusters without them."
        )


def label_by_graphframes(edges: DataFrame, hold: Hold) -> DataFrame | None:
    """In: left, right. Out: record, and a label of its component.

    None if a lost executor took GraphFrames' local checkpoints, which cannot be computed again.
    """
    if not (engine_of(edges.sparkSession).can_run_graphframes and _has_sound_version()):
        raise GraphFramesUnusableError
    # GraphFrames can go wrong in silence unless its ids are numbers that no recomputation changes.
    records = edges.select(F.explode(F.array("left", "right")).alias("record")).distinct()
    vertices = hold(records.withColumn("id", F.monotonically_increasing_id()))
    if vertices.isEmpty():
        return vertices.select("record", F.col("record").alias("component"))
    sources, targets = vertices.toDF("left", "src"), vertices.toDF("right", "dst")
    numbered = hold(edges.join(sources, "left").join(targets, "right").select("src", "dst"))
    try:
        found = _connected_components(vertices.select("id"), numbered)
        try:
            label = F.col("component").cast("string")
            return hold(vertices.join(found, "id").select("record", label))
        finally:
            found.unpersist()
    except Exception as error:
        if _LOST_CHECKPOINT.search(str(error)):
            return None
        if _works_in(edges.sparkSession):
            raise
        raise GraphFramesUnusableError from None


def _has_sound_version() -> bool:
    """A platform's own `graphframes` is another distribution, with other arguments."""
    wheels = metadata.distributions(name="graphframes-py")
    return any(Version(wheel.version) >= _OLDEST_VERSION for wheel in wheels)


def _works_in(spark: SparkSession) -> bool:
    """Tells a missing JAR or plug-in from a job that failed or was cancelled."""
    edge = spark.range(1).selectExpr("id AS src", "id + 1 AS dst")
    try:
        found = _connected_components(spark.range(2), edge)
        found.collect()
        found.unpersist()
    except Exception:
        return False
    return True


def _connected_components(vertices: DataFrame, edges: DataFrame) -> DataFrame:
    from graphframes import GraphFrame  # An optional package.

    has_folder = edges.sparkSession.conf.get("spark.checkpoint.dir", None) is not None
    return GraphFrame(vertices, edges).connectedComponents(
        "two_phase", broadcastThreshold=-1, use_local_checkpoints=not has_folder
    )

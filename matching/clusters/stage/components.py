"""Connected components: links are contracted within tasks, and GraphFrames takes what is left."""

from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from math import ceil

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from matching.clusters.graph import contract
from matching.engines.frames import Hold, joinable
from matching.errors import MatchlakeError

RESOLVERS = ("auto", "graphframes", "contraction")

# What one Python worker contracts in well under a gigabyte.
LINKS_OF_A_TASK = 2_000_000


def components(
    links: DataFrame,
    count: int,
    hold: Hold,
    resolver: str = "auto",
    links_of_a_task: int = LINKS_OF_A_TASK,
) -> DataFrame:
    """In: left, right; at most `count` rows. Out: record, component (its lowest record)."""
    edges = links.select("left", "right")
    if resolver != "graphframes" and count <= links_of_a_task:
        return hold(_stars(edges.coalesce(1), count, None))
    if resolver == "graphframes":
        labels = _by_graphframes(edges, hold)
    else:
        by_graphframes = resolver == "auto" and find_spec("graphframes") is not None
        labels = _by_contraction(edges, count, hold, links_of_a_task, by_graphframes)
    return hold(
        labels.select(
            "record", F.min("record").over(Window.partitionBy("component")).alias("component")
        )
    )


def _stars(edges: DataFrame, most: int, salt: int | None) -> DataFrame:
    def stars(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        waiting: list[pa.RecordBatch] = []
        for batch in batches:
            if sum(map(len, waiting)) >= most:
                yield from _contracted(waiting, salt)
                waiting = []
            waiting.append(batch)
        yield from _contracted(waiting, salt)

    return edges.mapInArrow(stars, "record string, component string")


def _contracted(batches: list[pa.RecordBatch], salt: int | None) -> Iterator[pa.RecordBatch]:
    if batches:
        left, right = (
            pa.concat_arrays([batch[end] for batch in batches]) for end in ("left", "right")
        )
        yield from pa.table(contract(left, right, salt), ["record", "component"]).to_batches(
            100_000
        )


def _by_contraction(
    edges: DataFrame, count: int, hold: Hold, most: int, by_graphframes: bool, salt: int = 0
) -> DataFrame:
    """Each record with a label of its component. Stars that share a record are linked in turn."""
    if count <= most:
        return hold(_stars(edges.coalesce(1), most, salt))
    if salt and by_graphframes:
        return _by_graphframes(edges, hold)
    stars = _stars(edges.repartition(ceil(2 * count / most), "left"), most, salt)
    centres = hold(
        stars.groupBy("record").agg(F.sort_array(F.collect_set("component")).alias("centres"))
    )
    first = F.col("centres")[0]
    spanning = centres.select(first.alias("left"), F.explode("centres").alias("right")).where(
        "left != right"
    )
    spanning = hold(spanning.distinct())
    labelled = centres.select("record", first.alias("centre"))
    if not (remaining := spanning.count()):
        return labelled.withColumnRenamed("centre", "component")
    labels = _by_contraction(spanning, remaining, hold, most, by_graphframes, salt + 1)
    joined = labelled.join(
        joinable(labels.withColumnRenamed("record", "centre"), 2 * remaining), "centre", "left"
    )
    return hold(joined.select("record", F.coalesce("component", "centre").alias("component")))


def _by_graphframes(edges: DataFrame, hold: Hold) -> DataFrame:
    # GraphFrames can go wrong in silence unless its ids are numbers that no recomputation changes.
    records = edges.select(F.explode(F.array("left", "right")).alias("record")).distinct()
    vertices = hold(records.withColumn("id", F.monotonically_increasing_id()))
    if vertices.isEmpty():
        return vertices.select("record", F.col("record").alias("component"))
    numbered = edges.join(vertices.toDF("left", "src"), "left").join(
        vertices.toDF("right", "dst"), "right"
    )
    numbered = hold(numbered.select("src", "dst"))
    has_folder = edges.sparkSession.conf.get("spark.checkpoint.dir", None) is not None
    try:
        from graphframes import GraphFrame

        graph = GraphFrame(vertices.select("id"), numbered)
    except Exception:
        raise MatchlakeError(
            "GraphFrames is not available in this Spark session. Install graphframes-py and its "
            "JARs, or use --resolver contraction, which gives the same clusters without them."
        ) from None
    found = graph.connectedComponents(
        "two_phase", broadcastThreshold=-1, use_local_checkpoints=not has_folder
    )
    try:
        return hold(vertices.join(found, "id").select("record", F.col("component").cast("string")))
    finally:
        found.unpersist()

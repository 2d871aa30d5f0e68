"""The links that wait for a steward."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.clusters.guards import DECISION
from matching.columns import MATCH_KEY, RECORD
from matching.scoring.rules import CUT, NOTIFY
from matching.store.tables import Snapshot


def open_links(snapshot: Snapshot, decided: DataFrame | None) -> DataFrame:
    """The doubtful links between two clusters on which no steward has spoken."""
    links = doubtful(snapshot.links)
    if decided is not None:
        links = links.join(decided, ["left", "right"], "left_anti")
    keys = snapshot.records.select(RECORD, MATCH_KEY)
    keyed = links.join(keys.toDF("left", "left_key"), "left")
    keyed = keyed.join(keys.toDF("right", "right_key"), "right")
    return keyed.where("left_key != right_key").select(*links.columns)


def doubtful(links: DataFrame) -> DataFrame:
    return links.where(F.col("action").isin(NOTIFY, CUT) & ~F.col("reason").eqNullSafe(DECISION))

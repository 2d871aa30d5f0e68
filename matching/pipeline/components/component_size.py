"""Guards, decisions and profiles work on a whole component in one worker, which it has to fit."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import split_record_key
from matching.engine.frames import joinable
from matching.errors import LimitError


def check_component_sizes(edges: DataFrame, components: DataFrame, linked: int, most: int) -> None:
    """In: links with a column left; record and component of the `linked` records."""
    placed = edges.select("left").join(
        joinable(components.toDF("left", "component"), linked), "left"
    )
    sizes = placed.groupBy("component").agg(F.count("*").alias("links"))
    too_large = sizes.where(F.col("links") > most).orderBy(F.desc("links"), "component")
    for component, links in too_large.limit(1).collect():
        records = components.where(F.col("component") == component).count()
        name = ":".join(filter(None, split_record_key(component)))
        raise LimitError(
            f"{records:,} records, the first of them {name}, are joined by {links:,} links. That "
            f"is over the policy's max_component_links of {most:,}, and one worker would have to "
            "hold them all to apply guards, decisions or the clustering method. Look for a "
            "placeholder or a loose rule that joins them. If the workers have the memory, raise "
            "max_component_links."
        )

"""A run's tables in the shapes in which people look things up. Users' values become text."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import (
    CHANGED_RUN,
    MATCH_KEY,
    PIVOT,
    PREFIX,
    RECORD,
    VALUE_SEPARATOR,
    value_column,
)
from matching.engine.sql import as_text, column, id_of, record_of, source_of, user_columns
from matching.pipeline.golden_records.merging import lineage
from matching.sources.mapping import hidden_columns
from matching.store import tables
from matching.store.review import open_links
from matching.store.tables import Snapshot

RECORD_ID = f"{PREFIX}id"
IS_PIVOT = f"{PREFIX}is_pivot"
WORDS = f"{PREFIX}words"
# Stands before and after each value in `WORDS`, so that a search can ask for a whole value or word.
VALUE_EDGE = f" {VALUE_SEPARATOR} "


def as_texts(frame: DataFrame) -> DataFrame:
    ours = [name for name in frame.columns if name.startswith(PREFIX)]
    return frame.select(*_texts(frame), *ours).drop(*hidden_columns(frame))


def searchable_records(snapshot: Snapshot) -> DataFrame:
    """Out: the index, `RECORD_ID`, `IS_PIVOT`, and as `WORDS` all that a search may find."""
    records = as_texts(snapshot.records)
    standard = [F.col(value_column(name)) for name in snapshot.policy.settings.fields]
    name = F.concat_ws(":", source_of(), id_of())
    given = [name, *map(column, user_columns(records)), F.col(MATCH_KEY)]
    words = F.array_distinct(F.array(*map(F.lower, [*given, *standard])))
    values = F.regexp_replace(F.array_join(words, VALUE_SEPARATOR), VALUE_SEPARATOR, VALUE_EDGE)
    edged = F.concat(F.lit(VALUE_EDGE), values, F.lit(VALUE_EDGE))
    is_pivot = F.col(RECORD) == F.col(PIVOT)
    return records.withColumns({RECORD_ID: id_of(), IS_PIVOT: is_pivot, WORDS: edged})


def clustered_links(snapshot: Snapshot) -> DataFrame:
    """Out: left, right, action, rule, score, reason, and the left record's match_key."""
    keys = snapshot.records.select(RECORD, MATCH_KEY).toDF("left", "match_key")
    links = snapshot.links.select("left", "right", "action", "rule", "score", "reason")
    return links.join(keys, "left")


def review_queue(snapshot: Snapshot, decided: DataFrame | None = None) -> DataFrame:
    """Out: left, right, score, of the pairs that wait for a steward and are not `decided`."""
    return open_links(snapshot, decided).select("left", "right", "score")


def queued_pairs(snapshot: Snapshot, decided: DataFrame | None) -> DataFrame:
    """The pairs of `review_queue`, with what a steward filters and groups them by.

    Out: left and right, with the source and key of each; rule, score and reason; the `run` that
    last changed either record; and their `agreement`, a letter for each field.
    """
    values = [value_column(name) for name in snapshot.policy.settings.fields]
    pairs = open_links(snapshot, decided).select("left", "right", "rule", "score", "reason")
    for end in ("left", "right"):
        own = {"source": source_of(), "key": F.col(MATCH_KEY), "run": F.col(CHANGED_RUN)}
        own |= {name: F.col(name) for name in values}
        named = (value.alias(f"{end}_{name}") for name, value in own.items())
        pairs = pairs.join(snapshot.records.select(F.col(RECORD).alias(end), *named), end)
    equal = (F.col(f"left_{name}") == F.col(f"right_{name}") for name in values)
    return pairs.select(
        *(f"{end}{part}" for end in ("left", "right") for part in ("", "_source", "_key")),
        "rule",
        "score",
        F.coalesce("reason", F.concat(F.lit("rule "), F.col("rule"))).alias("reason"),
        F.greatest("left_run", "right_run").alias("run"),
        F.concat(*(F.when(one, "y").when(~one, "n").otherwise("-") for one in equal)).alias(
            "agreement"
        ),
    )


def origins(snapshot: Snapshot) -> DataFrame:
    """Out: match_key, record, rule, and the golden columns to which the record gave a value."""
    golden = snapshot.table(tables.GOLDEN_RECORDS)
    found = lineage(snapshot.policy, snapshot.records, snapshot.overrides(), golden)
    record = record_of(F.col("source"), F.col("record_id")).alias("record")
    return found.groupBy("match_key", record, "rule").agg(F.collect_list("column").alias("columns"))


def _texts(frame: DataFrame) -> list[Column]:
    kinds = {name: frame.schema[name].dataType for name in user_columns(frame)}
    return [as_text(column(name), kind).alias(name) for name, kind in kinds.items()]

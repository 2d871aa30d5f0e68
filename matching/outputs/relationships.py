"""How clusters that are not merged are related: by a doubtful link, or by a shared value."""

from collections.abc import Iterator

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from matching.clusters.ambiguity import AMBIGUOUS
from matching.columns import MATCH_KEY, RECORD, VALUE_SEPARATOR, value_column
from matching.engine.frames import union
from matching.policy.golden import field_reading
from matching.policy.model import Settings
from matching.store.review import open_links
from matching.store.tables import Snapshot

POSSIBLY_SAME, SHARES = "possibly_same", "shares"
# A value that more clusters hold is a switchboard or a care home, and relates none of them.
MAX_HOLDERS = 12

_SHARED_TYPES = ("phone", "email", "account", "address", "street")
_PAIR = ("left_key", "right_key", "kind")


def relationships(
    snapshot: Snapshot, decided: DataFrame | None, key: str | None = None
) -> DataFrame:
    """Out: left_key (the lower), right_key, kind and fields; with a match `key`, only its own."""
    rows = union([_doubtful(snapshot, decided), *_sharing(snapshot, key)])
    if key is not None:
        rows = rows.where((F.col("left_key") == key) | (F.col("right_key") == key))
    fields = F.array_sort(F.collect_list("field")).alias("fields")
    return rows.distinct().groupBy(*_PAIR).agg(fields).orderBy(*_PAIR)


def _doubtful(snapshot: Snapshot, decided: DataFrame | None) -> DataFrame:
    """Out: the pair and kind, with each field in which a link's records are equal, or with null."""
    records, links = (
        snapshot.records,
        open_links(snapshot, decided).select("left", "right", "reason"),
    )
    names = [one for one in snapshot.policy.settings.fields if value_column(one) in records.columns]
    for end in ("left", "right"):
        own = (F.col(value_column(one)).alias(f"{end}_{n}") for n, one in enumerate(names))
        side = records.select(F.col(RECORD).alias(end), F.col(MATCH_KEY).alias(f"{end}_end"), *own)
        links = links.join(side, end)
    equal = (F.when(F.expr(f"left_{n} = right_{n}"), one) for n, one in enumerate(names))
    return links.select(
        F.least("left_end", "right_end").alias("left_key"),
        F.greatest("left_end", "right_end").alias("right_key"),
        F.when(F.col("reason") == AMBIGUOUS, AMBIGUOUS).otherwise(POSSIBLY_SAME).alias("kind"),
        F.explode(F.array(*equal)).alias("field"),
    )


def _sharing(snapshot: Snapshot, key: str | None) -> Iterator[DataFrame]:
    """Out: the pair, the kind and the field, once for each value."""
    for name, value in _shared_values(snapshot.policy.settings):
        cells = snapshot.records.select(F.col(MATCH_KEY).alias("key"), value.alias("value"))
        cells = cells.where(F.col("value").isNotNull())
        if key is not None:
            own = cells.where(F.col("key") == key).select("value")
            cells = cells.join(F.broadcast(own), "value", "left_semi")
        holders = F.count("*").over(Window.partitionBy("value"))
        counted = cells.distinct().withColumn("holders", holders)
        rare = counted.where(F.col("holders").between(2, MAX_HOLDERS)).select("key", "value")
        pairs = rare.toDF("left_key", "value").join(rare.toDF("right_key", "value"), "value")
        labels = (F.lit(SHARES).alias("kind"), F.lit(name).alias("field"))
        yield pairs.where("left_key < right_key").select("left_key", "right_key", *labels)


def _shared_values(settings: Settings) -> Iterator[tuple[str, Column]]:
    for name, rule in settings.fields.items():
        value = F.col(value_column(name))
        if rule.type in ("street", "address"):
            # A street or a town with no house is nobody's address.
            house = F.concat_ws(" ", *map(value_column, _place_of(settings, name)))
            line = value if rule.type == "street" else F.substring_index(value, ",", 1)
            line = F.concat_ws(" ", line, *map(value_column, _numbers_beside(settings, name)))
            value = F.when(line.rlike(r"\d"), F.concat(value, F.lit(" "), house))
        if rule.type in _SHARED_TYPES:
            yield name, F.explode(F.split(value, VALUE_SEPARATOR))


def _place_of(settings: Settings, name: str) -> list[str]:
    """The other fields of an address: those of its golden group, or else the postal codes."""
    for group in settings.golden.groups.values():
        fields = [field_reading(settings, one) for one in (*group.columns, *group.if_present)]
        if name in fields:
            return [one for one in fields if one and one != name]
    is_line = settings.fields[name].type == "street"
    return [one for one, rule in settings.fields.items() if is_line and rule.type == "postal_code"]


def _numbers_beside(settings: Settings, name: str) -> list[str]:
    beside = _place_of(settings, name)
    return [one for one in beside if settings.fields[one].type in ("identifier", "integer")]

"""The views that `export` offers. Each is worked out from the tables when it is asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from matching.errors import MatchlakeError, suggest
from matching.kernels.columns import PREFIX, RECORD
from matching.kernels.guards import DECISION
from matching.kernels.rules import CUT, MERGE, NOTIFY
from matching.policy.golden import tags_of
from matching.stages import groupings, tables
from matching.stages.frames import Hold
from matching.stages.groupings import LINK_SCORE, PARTNER
from matching.stages.sql import (
    CHANGED_RUN,
    CLUSTER_SIZE,
    MATCH_KEY,
    PIVOT,
    beside,
    column,
    find_column,
    id_of,
    source_of,
    user_columns,
)
from matching.stages.survive import is_survivor, lineage
from matching.stages.tables import Snapshot, identity, key_columns

ONLY = ("matched", "unmatched")
ROWS = ("all", "related", "new")


@dataclass(frozen=True)
class Request:
    """`decided` has the pairs (left, right) on which a steward has spoken."""

    snapshot: Snapshot
    hold: Hold
    decided: DataFrame | None = None
    columns: Sequence[str] | None = None
    only: str | None = None
    min_score: float | None = None
    rows: str = "all"
    master: str | None = None

    @property
    def records(self) -> DataFrame:
        return self.snapshot.records

    @property
    def merges(self) -> DataFrame:
        return self.snapshot.links.where(F.col("action") == MERGE)

    def is_new(self) -> Column:
        return F.col(CHANGED_RUN) == self.snapshot.input_run

    def chosen(self, frame: DataFrame | None = None, with_names: bool = False) -> list[str]:
        """The user's columns to show; those that name a record only `with_names`."""
        frame = self.records if frame is None else frame
        if self.columns is None:
            record = self.snapshot.policy.settings.record
            naming = (
                ()
                if with_names
                else (find_column(frame, record.id), find_column(frame, record.source))
            )
            return [name for name in user_columns(frame) if name not in naming]
        for name in self.columns:
            if not find_column(frame, name):
                raise MatchlakeError(
                    f'There is no column "{name}". {suggest(name, user_columns(frame))}'
                )
        return list(dict.fromkeys(find_column(frame, name) or name for name in self.columns))

    def filtered(
        self,
        frame: DataFrame,
        matched: Column,
        score: Column,
        new: Column,
        related: Column | None = None,
    ) -> DataFrame:
        """Conditions may be window expressions, so each sees the rows that the others drop."""
        wanted = []
        if self.only:
            wanted.append(matched if self.only == "matched" else ~matched)
        if self.min_score is not None:
            wanted.append(score >= self.min_score)
        if self.rows != "all":
            wanted.append(new if self.rows == "new" or related is None else related)
        flags = {f"{PREFIX}wanted_{number}": condition for number, condition in enumerate(wanted)}
        return frame.withColumns(flags).where(" AND ".join(flags)) if flags else frame

    def tags(self, event: str) -> Column:
        return F.array(*map(F.lit, tags_of(self.snapshot.policy.settings, event))).cast(
            "array<string>"
        )


def _with_users(frame: DataFrame, ours: list[Column], names: list[str], order: list) -> DataFrame:
    return frame.orderBy(*order).select(*ours, *beside(frame.select(*ours).columns, names))


def _clusters(request: Request, members: DataFrame, keys: list[Column]) -> DataFrame:
    """In: each member's record, with its pivot, cluster size and best link."""
    scored = groupings.against_pivots(members, request.records, request.snapshot.plan.main.linking)
    cluster, is_pivot = Window.partitionBy(PIVOT), F.col(RECORD) == F.col(PIVOT)
    score = F.col(groupings.PIVOT_SCORE)
    # A pivot has no score of its own: it stays for as long as any member does.
    for_filter = F.when(is_pivot, F.max(score).over(cluster)).otherwise(score)
    new = request.is_new()
    kept = request.filtered(
        scored, F.col(CLUSTER_SIZE) > 1, for_filter, new, F.max(new).over(cluster)
    )
    ours = [
        source_of().alias("source"),
        id_of().alias("record_id"),
        *keys,
        *identity(PIVOT, "pivot"),
        score.alias("score"),
        *identity(PARTNER, "link"),
        F.col(groupings.LINK_RULE).alias("link_rule"),
        F.col(LINK_SCORE).alias("link_score"),
    ]
    return _with_users(kept, ours, request.chosen(), [PIVOT, RECORD])


def _match_all(request: Request) -> DataFrame:
    return _clusters(request, _with_best_links(request), key_columns(request.records))


def _best_match_clusters(request: Request) -> DataFrame:
    members = groupings.best_match_clusters(request.records, request.merges, request.hold)
    return _clusters(request, members, [F.col(CLUSTER_SIZE).alias("cluster_size")])


def _overlapping(request: Request) -> DataFrame:
    members = groupings.overlapping_clusters(request.records, request.merges)
    return _clusters(request, members, [F.col(CLUSTER_SIZE).alias("cluster_size")])


def _with_best_links(request: Request) -> DataFrame:
    return request.records.join(groupings.best_links(request.merges), RECORD, "left")


def _side(request: Request, end: str, prefix: str, taken: list[str]) -> DataFrame:
    own = [
        F.col(RECORD).alias(f"{PREFIX}{end}"),
        request.is_new().alias(f"{PREFIX}{end}_new"),
        F.col(MATCH_KEY).alias(f"{PREFIX}{end}_key"),
    ]
    return request.records.select(*own, *beside(taken, request.chosen(), f"{prefix}_"))


def _pairs(
    request: Request, links: DataFrame, more: list[Column], keep: Column | None = None
) -> DataFrame:
    left, right = f"{PREFIX}left", f"{PREFIX}right"
    ours = [
        *identity(left, "left"),
        *identity(right, "right"),
        F.col("pass"),
        F.col("rule"),
        F.col("score"),
        *more,
    ]
    frame = links.withColumnsRenamed({"left": left, "right": right})
    taken = ["left_source", "left_id", "right_source", "right_id"]
    sides = [_side(request, end, end, taken) for end in ("left", "right")]
    frame = frame.join(sides[0], left).join(sides[1], right)
    frame = frame if keep is None else frame.where(keep)
    kept = request.filtered(
        frame, F.lit(True), F.col("score"), F.col(f"{left}_new") | F.col(f"{right}_new")
    )
    values = [column(name) for both in zip(*map(user_columns, sides), strict=True) for name in both]
    return kept.orderBy(left, right).select(*ours, *values)


def _matched_pairs(request: Request) -> DataFrame:
    return _pairs(request, request.merges, [F.col(f"{PREFIX}left_key").alias("match_key")])


def _review(request: Request) -> DataFrame:
    links = request.snapshot.links.where(
        F.col("action").isin(NOTIFY, CUT) & ~F.col("reason").eqNullSafe(DECISION)
    )
    if request.decided is not None:
        links = links.join(request.decided, ["left", "right"], "left_anti")
    more = [
        F.col("action"),
        F.col("threshold"),
        F.col("reason"),
        request.tags("on_notification").alias("tags"),
    ]
    return _pairs(request, links, more, F.col(f"{PREFIX}left_key") != F.col(f"{PREFIX}right_key"))


def _best_match(request: Request) -> DataFrame:
    ends = groupings.both_ways(request.merges).where(source_of() != source_of(PARTNER))
    master = f"{PREFIX}master"
    best = groupings.strongest(ends).withColumnRenamed(RECORD, master)
    taken = ["master_source", "master_id", "partner_source", "partner_id"]
    masters = _side(request, "master", "master", taken).where(source_of(master) == request.master)
    partners = _side(request, "partner", "partner", taken)
    frame = masters.join(best, master, "left").join(partners, PARTNER, "left")
    new = F.col(f"{master}_new")
    kept = request.filtered(
        frame, F.col(PARTNER).isNotNull(), F.col(LINK_SCORE), new, new | F.col(f"{PARTNER}_new")
    )
    ours = [
        *identity(master, "master"),
        *identity(PARTNER, "partner"),
        F.col(groupings.LINK_RULE).alias("rule"),
        F.col(LINK_SCORE).alias("score"),
    ]
    return kept.orderBy(master).select(
        *ours, *map(column, user_columns(masters) + user_columns(partners))
    )


def _survivors(request: Request) -> DataFrame:
    golden = request.snapshot.table(tables.GOLDEN_RECORDS).withColumnRenamed("match_key", MATCH_KEY)
    totals = [
        F.max(CLUSTER_SIZE).alias(CLUSTER_SIZE),
        F.min(LINK_SCORE).alias(LINK_SCORE),
        F.max(CHANGED_RUN).alias(CHANGED_RUN),
    ]
    frame = golden.join(_with_best_links(request).groupBy(MATCH_KEY).agg(*totals), MATCH_KEY)
    merged = F.col(CLUSTER_SIZE) > 1
    kept = request.filtered(frame, merged, F.col(LINK_SCORE), request.is_new())
    tags = (
        F.when(merged, request.tags("on_merge"))
        .otherwise(request.tags("on_no_match"))
        .alias("tags")
    )
    return _with_users(
        kept, [*key_columns(frame), tags], request.chosen(golden, with_names=True), [MATCH_KEY]
    )


def _pass_through(request: Request) -> DataFrame:
    policy, survives = request.snapshot.policy, f"{PREFIX}survives"
    frame = _with_best_links(request).withColumn(survives, is_survivor(policy, request.records))
    merged, new = F.col(CLUSTER_SIZE) > 1, request.is_new()
    kept = request.filtered(
        frame, merged, F.col(LINK_SCORE), new, F.max(new).over(Window.partitionBy(MATCH_KEY))
    )
    status = F.when(~merged, "unique").when(F.col(survives), "survivor").otherwise("duplicate")
    tags = F.when(merged, request.tags("on_archive")).otherwise(request.tags("on_no_match"))
    ours = [
        source_of().alias("source"),
        *key_columns(frame),
        status.alias("status"),
        tags.alias("tags"),
    ]
    names = request.chosen(with_names=True)
    if find_column(frame, policy.settings.record.source) == "source":
        names = [name for name in names if name != "source"]
    return kept.orderBy(RECORD).select(*beside(frame.select(*ours).columns, names), *ours)


def _match_keys(request: Request) -> DataFrame:
    new = request.is_new()
    related = F.max(new).over(Window.partitionBy(MATCH_KEY))
    kept = request.filtered(
        _with_best_links(request), F.col(CLUSTER_SIZE) > 1, F.col(LINK_SCORE), new, related
    )
    return tables.match_keys(kept.orderBy(RECORD))


def _lineage(request: Request) -> DataFrame:
    return lineage(request.snapshot.policy, request.records).orderBy(
        "match_key", "column", "source", "record_id"
    )


# These take every filter.
VIEWS: dict[str, Callable[[Request], DataFrame]] = {
    "clusters": _match_all,
    "best_match_clusters": _best_match_clusters,
    "overlapping_clusters": _overlapping,
    "matched_pairs": _matched_pairs,
    "best_match": _best_match,
    "survivors": _survivors,
    "pass_through": _pass_through,
    "review": _review,
    tables.MATCH_KEYS: _match_keys,
}
PLAIN_VIEWS: dict[str, Callable[[Request], DataFrame]] = {"lineage": _lineage}

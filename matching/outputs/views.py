"""The views that `export` offers. Each is worked out from the tables when it is asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from matching.columns import CHANGED_RUN, CLUSTER_SIZE, MATCH_KEY, PIVOT, PREFIX, RECORD
from matching.engine import sql
from matching.engine.frames import Hold
from matching.engine.sql import find_column
from matching.errors import MatchlakeError, suggest
from matching.outputs import groupings
from matching.outputs.groupings import LINK_RULE, LINK_SCORE, PARTNER, PIVOT_SCORE
from matching.pipeline.golden_records.merging import lineage, survivors
from matching.policy.golden import tags_of
from matching.scoring.rules import MERGE
from matching.sources.mapping import as_they_came
from matching.store import tables
from matching.store.review import open_links
from matching.store.tables import Snapshot, identity, key_columns

ONLY = ("matched", "unmatched")
ROWS = ("all", "related", "new")

_LEFT, _RIGHT, _MASTER = (f"{PREFIX}{end}" for end in ("left", "right", "master"))


@dataclass(frozen=True)
class OutputRequest:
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
        known = sql.user_columns(frame)
        if self.columns is None:
            record = self.snapshot.policy.settings.record
            naming = [find_column(frame, name) for name in (record.id, record.source)]
            return [name for name in known if with_names or name not in naming]
        for name in self.columns:
            if not find_column(frame, name):
                raise MatchlakeError(f'There is no column "{name}". {suggest(name, known)}')
        return list(dict.fromkeys(find_column(frame, name) or name for name in self.columns))

    def filtered(
        self, frame: DataFrame, matched: Column, score: Column, new: Column, related: Column
    ) -> DataFrame:
        """Conditions may be window expressions, so each sees the rows that the others drop."""
        wanted = []
        if self.only:
            wanted.append(matched if self.only == "matched" else ~matched)
        if self.min_score is not None:
            wanted.append(score >= self.min_score)
        if self.rows != "all":
            wanted.append(new if self.rows == "new" else related)
        flags = {f"{PREFIX}wanted_{number}": condition for number, condition in enumerate(wanted)}
        return frame.withColumns(flags).where(" AND ".join(flags)) if flags else frame

    def tags(self, event: str) -> Column:
        names = tags_of(self.snapshot.policy.settings, event)
        return F.array(*map(F.lit, names)).cast("array<string>")


def _match_all(request: OutputRequest) -> DataFrame:
    return _clusters(request, _with_best_links(request), key_columns(request.records))


def _best_match_clusters(request: OutputRequest) -> DataFrame:
    members = groupings.best_match_clusters(request.records, request.merges, request.hold)
    return _clusters(request, members, [F.col(CLUSTER_SIZE).alias("cluster_size")])


def _overlapping_clusters(request: OutputRequest) -> DataFrame:
    members = groupings.overlapping_clusters(request.records, request.merges)
    return _clusters(request, members, [F.col(CLUSTER_SIZE).alias("cluster_size")])


def _clusters(request: OutputRequest, members: DataFrame, keys: list[Column]) -> DataFrame:
    """In: each member's record, with its pivot, cluster size and best link."""
    scored = groupings.against_pivots(members, request.records, request.snapshot.plan.main.linking)
    group, new = Window.partitionBy(PIVOT), request.is_new()
    # A pivot has no score of its own: it stays for as long as any member does.
    of_pivot = F.when(F.col(RECORD) == F.col(PIVOT), F.max(PIVOT_SCORE).over(group))
    score = of_pivot.otherwise(F.col(PIVOT_SCORE))
    kept = request.filtered(scored, _is_merged(), score, new, F.max(new).over(group))
    ours = [
        *_own_name(),
        *keys,
        *identity(PIVOT, "pivot"),
        F.col(PIVOT_SCORE).alias("score"),
        *identity(PARTNER, "link"),
        F.col(LINK_RULE).alias("link_rule"),
        F.col(LINK_SCORE).alias("link_score"),
    ]
    return _with_users(kept.orderBy(PIVOT, RECORD), ours, request.chosen())


def _matched_pairs(request: OutputRequest) -> DataFrame:
    pairs = _with_records(request, request.merges)
    return _pairs(request, pairs, [F.col(f"{_LEFT}_key").alias("match_key")])


def waiting_for_review(request: OutputRequest) -> DataFrame:
    """The links between records of two keys on which no steward has spoken, with both records."""
    return _with_records(request, open_links(request.snapshot, request.decided))


def _review(request: OutputRequest) -> DataFrame:
    tags = request.tags("on_notification").alias("tags")
    more = [*map(F.col, ("action", "threshold", "reason")), tags]
    return _pairs(request, waiting_for_review(request), more)


def _with_records(request: OutputRequest, links: DataFrame) -> DataFrame:
    ends = links.withColumnsRenamed({"left": _LEFT, "right": _RIGHT})
    return ends.join(_side(request, _LEFT), _LEFT).join(_side(request, _RIGHT), _RIGHT)


def _pairs(request: OutputRequest, pairs: DataFrame, more: list[Column]) -> DataFrame:
    new = F.col(f"{_LEFT}_new") | F.col(f"{_RIGHT}_new")
    kept = request.filtered(pairs, F.lit(True), F.col("score"), new, new)
    ends = [*identity(_LEFT, "left"), *identity(_RIGHT, "right")]
    sides = (sql.user_columns(_side(request, end)) for end in (_LEFT, _RIGHT))
    side_by_side = [sql.column(name) for both in zip(*sides, strict=True) for name in both]
    return kept.orderBy(_LEFT, _RIGHT).select(*ends, "pass", "rule", "score", *more, *side_by_side)


def _best_match(request: OutputRequest) -> DataFrame:
    across = groupings.both_ways(request.merges).where(sql.source_of() != sql.source_of(PARTNER))
    best = groupings.strongest(across).withColumnRenamed(RECORD, _MASTER)
    masters = _side(request, _MASTER).where(sql.source_of(_MASTER) == F.lit(request.master))
    frame = masters.join(best, _MASTER, "left").join(_side(request, PARTNER), PARTNER, "left")
    new, has_partner = F.col(f"{_MASTER}_new"), F.col(PARTNER).isNotNull()
    related = new | F.col(f"{PARTNER}_new")
    kept = request.filtered(frame, has_partner, F.col(LINK_SCORE), new, related)
    return kept.orderBy(_MASTER).select(
        *identity(_MASTER, "master"),
        *identity(PARTNER, "partner"),
        F.col(LINK_RULE).alias("rule"),
        F.col(LINK_SCORE).alias("score"),
        *map(sql.column, sql.user_columns(frame)),
    )


def _side(request: OutputRequest, end: str) -> DataFrame:
    """The records as one end of a pair. Out: `end`, its _new and _key, and the user's columns."""
    prefix = f"{end.removeprefix(PREFIX)}_"
    return request.records.select(
        F.col(RECORD).alias(end),
        request.is_new().alias(f"{end}_new"),
        F.col(MATCH_KEY).alias(f"{end}_key"),
        *sql.beside([f"{prefix}source", f"{prefix}id"], request.chosen(), prefix),
    )


def _survivors(request: OutputRequest) -> DataFrame:
    golden = request.snapshot.table(tables.GOLDEN_RECORDS).withColumnRenamed("match_key", MATCH_KEY)
    totals = (
        _with_best_links(request)
        .groupBy(MATCH_KEY)
        .agg(
            F.max(CLUSTER_SIZE).alias(CLUSTER_SIZE),
            F.min(LINK_SCORE).alias(LINK_SCORE),
            F.max(CHANGED_RUN).alias(CHANGED_RUN),
        )
    )
    frame, new = golden.join(totals, MATCH_KEY), request.is_new()
    kept = request.filtered(frame, _is_merged(), F.col(LINK_SCORE), new, new)
    ours = [*key_columns(frame), _tags(request, "on_merge")]
    return _with_users(kept.orderBy(MATCH_KEY), ours, request.chosen(golden, with_names=True))


def _pass_through(request: OutputRequest) -> DataFrame:
    policy, survives = request.snapshot.policy, f"{PREFIX}survives"
    frame = as_they_came(_with_best_links(request)).join(
        survivors(policy, request.records, survives), RECORD, "left"
    )
    status = F.when(~_is_merged(), "unique").when(F.col(survives), "survivor")
    ours = [
        sql.source_of().alias("source"),
        *key_columns(frame),
        status.otherwise("duplicate").alias("status"),
        _tags(request, "on_archive"),
    ]
    names = request.chosen(frame, with_names=True)
    if find_column(frame, policy.settings.record.source) == "source":
        names = [name for name in names if name != "source"]
    users = sql.beside(frame.select(*ours).columns, names)
    return _filtered_records(request, frame).select(*users, *ours)


def _match_keys(request: OutputRequest) -> DataFrame:
    kept = _filtered_records(request, _with_best_links(request))
    names = [] if request.columns is None else request.chosen()
    return _with_users(kept, [*_own_name(), *key_columns(kept)], names)


def _filtered_records(request: OutputRequest, records: DataFrame) -> DataFrame:
    new = request.is_new()
    related = F.max(new).over(Window.partitionBy(MATCH_KEY))
    return request.filtered(records, _is_merged(), F.col(LINK_SCORE), new, related).orderBy(RECORD)


def _lineage(request: OutputRequest) -> DataFrame:
    snapshot = request.snapshot
    golden = snapshot.table(tables.GOLDEN_RECORDS)
    found = lineage(snapshot.policy, snapshot.records, snapshot.overrides(), golden)
    return found.orderBy("match_key", "column", "source", "record_id")


def _with_best_links(request: OutputRequest) -> DataFrame:
    return request.records.join(groupings.best_links(request.merges), RECORD, "left")


def _with_users(frame: DataFrame, ours: list[Column], names: list[str]) -> DataFrame:
    return frame.select(*ours, *sql.beside(frame.select(*ours).columns, names))


def _own_name() -> list[Column]:
    return [sql.source_of().alias("source"), sql.id_of().alias("record_id")]


def _is_merged() -> Column:
    return F.col(CLUSTER_SIZE) > 1


def _tags(request: OutputRequest, if_merged: str) -> Column:
    merged = F.when(_is_merged(), request.tags(if_merged))
    return merged.otherwise(request.tags("on_no_match")).alias("tags")


# These take every filter.
VIEWS: dict[str, Callable[[OutputRequest], DataFrame]] = {
    "clusters": _match_all,
    "best_match_clusters": _best_match_clusters,
    "overlapping_clusters": _overlapping_clusters,
    "matched_pairs": _matched_pairs,
    "best_match": _best_match,
    "survivors": _survivors,
    "pass_through": _pass_through,
    "review": _review,
    tables.MATCH_KEYS: _match_keys,
}
PLAIN_VIEWS: dict[str, Callable[[OutputRequest], DataFrame]] = {"lineage": _lineage}

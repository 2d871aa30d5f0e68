"""Every table and view that a store offers by name."""

from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import CHANGED_RUN, MATCH_KEY, RECORD
from matching.engine.frames import Hold, Selection, union
from matching.engine.sql import column
from matching.errors import MatchlakeError, check_choice
from matching.outputs.views import ONLY, PLAIN_VIEWS, ROWS, VIEWS, OutputRequest
from matching.pipeline import match_keys
from matching.store import tables
from matching.store.runs import DECISIONS, POLICIES, RUNS
from matching.store.tables import Snapshot

_ORDERS = {
    tables.GOLDEN_RECORDS: ("match_key",),
    tables.LINKS: tables.ENDS,
    tables.FINAL_LINKS: tables.ENDS,
    tables.KEY_EVENTS: ("run_id", "key_column", "match_key", "event", "to_key"),
    tables.REDIRECTS: ("key_column", "retired_key"),
}
GOLDEN_CHANGES, GOLDEN_HISTORY, OVERRIDES = "golden_changes", "golden_history", "overrides"
RELATIONSHIPS = "relationships"
TABLE_NAMES = (
    *(*VIEWS, *PLAIN_VIEWS, *_ORDERS),
    *(GOLDEN_CHANGES, GOLDEN_HISTORY, OVERRIDES, RELATIONSHIPS, RUNS, DECISIONS, POLICIES),
)


def view(name: str, request: OutputRequest, sources: list[str]) -> DataFrame:
    """A result table or an output view, in a fixed order."""
    check_choice("filter", request.only, ONLY)
    check_choice("choice of rows", request.rows, ROWS)
    if (name == "best_match") != (request.master is not None):
        raise MatchlakeError(
            "The best_match view, and no other, takes --master SOURCE. "
            f"The sources are: {', '.join(sources)}."
        )
    check_choice("source", request.master, tuple(sources))
    if name in VIEWS:
        return VIEWS[name](request)
    frame = (
        PLAIN_VIEWS[name](request)
        if name in PLAIN_VIEWS
        else _stored(name, request).orderBy(*_ORDERS[name])
    )
    by_score = request.min_score is not None
    if (
        request.only
        or request.rows != "all"
        or (by_score and name not in (tables.LINKS, tables.FINAL_LINKS))
    ):
        raise MatchlakeError(
            f"The table {name} takes no such filter. These do: {', '.join(VIEWS)}."
        )
    frame = frame.where(F.col("score") >= (request.min_score or 0)) if by_score else frame
    return frame if request.columns is None else frame.select(*map(column, request.chosen(frame)))


def held_for_views(snapshot: Snapshot, hold: Hold, only_related: bool) -> Snapshot:
    """A view reads records and links several times, and unpublished ones are costly to compute.

    `only_related` keeps the clusters of the new records, their links, and those links' other ends.
    """
    records, links = snapshot.records, snapshot.links
    if only_related:
        new = records.where(F.col(CHANGED_RUN) == snapshot.input_run).select(MATCH_KEY)
        members = Selection.of(Selection.of(new, hold).keep(records, MATCH_KEY)[[RECORD]], hold)
        leftwards = members.drop(members.keep(links, "right"), "left")
        links = hold(union([members.keep(links, "left"), leftwards]))
        ends = Selection.of(links.select(F.explode(F.array("left", "right"))), hold)
        records = hold((members | ends).keep(records))
    else:
        links = hold(links)
    held = {tables.RECORDS: records, tables.LINKS: tables.public_pairs(links)}
    return replace(snapshot, read=lambda name: held[name] if name in held else snapshot.read(name))


def _stored(name: str, request: OutputRequest) -> DataFrame:
    snapshot = request.snapshot
    if (frame := snapshot.read(name)) is not None:
        return frame
    if name == tables.REDIRECTS:
        return match_keys.redirects(None, snapshot.table(tables.KEY_EVENTS).limit(0))
    raise MatchlakeError(f"This run has no table {name}: its policy has no `final` section.")

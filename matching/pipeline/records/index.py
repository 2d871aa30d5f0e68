"""The record index after tonight's input: what is new, changed and deleted, all prepared."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import (
    CHANGED_RUN,
    COMPONENT,
    DIGEST,
    FINAL_KEY,
    FROM_RUN,
    MATCH_KEY,
    PENDING,
    PREFIX,
    RECORD,
    born_in,
)
from matching.engine.frames import EVERYTHING, NOTHING, Hold, Selection, joinable, together, union
from matching.engine.layers import Layers
from matching.engine.sql import column, source_of, user_columns
from matching.fields.preparation import Conventions
from matching.pipeline.live.writes import LiveWrites, digests
from matching.pipeline.records.digests import digest
from matching.pipeline.records.frequencies import (
    Moved,
    holders,
    moved_frequencies,
    with_frequencies,
    with_moved,
)
from matching.pipeline.records.missing_columns import refuse_vanished_columns
from matching.pipeline.records.shared_values import holders_of_shared_values, without_shared_values
from matching.pipeline.records.standardizing import prepare_and_check
from matching.policy.loading import Policy
from matching.policy.plan import Plan
from matching.sources import intake
from matching.sources.alignment import align, made_text_by
from matching.sources.intake import DELETED, Input
from matching.sources.mapping import as_they_came, check_nothing_is_lost, hidden_columns, mapped
from matching.sources.readers import plan_for
from matching.sources.row_digests import with_copies_numbered

ADDED, UPDATED, REMOVED = "added", "updated", "deleted"

_NO_CHANGES = dict.fromkeys((ADDED, UPDATED, REMOVED), 0)
_KIND = f"{PREFIX}change"
_NEW_DIGEST = f"{PREFIX}new_digest"
_ASSIGNED = (COMPONENT, MATCH_KEY, born_in(MATCH_KEY), FINAL_KEY, born_in(FINAL_KEY))


@dataclass(frozen=True)
class Arrival:
    """Tonight's input: the whole of its sources, or with `changes` only what changed.

    With `treat_all_as_new`, a record counts as changed even if it equals the stored one.
    """

    inputs: Sequence[Input]
    run_id: int
    changes: bool = False
    allow_deletions: bool = False
    allow_missing_columns: bool = False
    treat_all_as_new: bool = False
    exported_at: datetime | None = None
    live: LiveWrites | None = None


@dataclass(frozen=True)
class Stored:
    records: DataFrame
    conventions: Conventions
    preparation: str
    is_from_other_code: bool
    layers: Layers | None = None


@dataclass(frozen=True)
class Index:
    """`records` carry the component and keys that they had, if the store had any.

    `layers` have the same records without tonight's term frequencies. A night picks its few from
    those, and has them `weighed` afterwards, so that the wide index is not copied. `stored` are the
    lowest of the layers, where those are the store's own.

    `source_counts` has the changes of each source in the input, by their kind. The live writes
    changed the `written` records, and have their own `written_counts`.

    `drifted` records are as they were, but for their terms' weights or shared values, and
    `reweighed` ones but for a value's rarity. `reshaped` says that every record has new columns,
    and `retyped` that a new type or a new year changed standard values.
    """

    plan: Plan
    layers: Layers
    conventions: Conventions
    source_counts: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    changed: Selection = NOTHING
    deleted: Selection = NOTHING
    deleted_rows: DataFrame | None = None
    drifted: Selection = NOTHING
    reweighed: Selection = NOTHING
    reshaped: bool = False
    retyped: bool = False
    warnings: Sequence[str] = ()
    moved_frequencies: Sequence[Moved] = ()
    stored: Layers | None = None
    written: Selection = NOTHING
    written_counts: Mapping[str, Mapping[str, int]] = field(default_factory=dict)

    @property
    def counts(self) -> dict[str, int]:
        return _totals(self.source_counts, self.written_counts)

    def source_sizes(self, before: Mapping[str, int]) -> Counter[str]:
        """Of each source that still has records."""
        sizes = Counter(before)
        for source, counts in (*self.source_counts.items(), *self.written_counts.items()):
            sizes[source] += counts[ADDED] - counts[REMOVED]
        return +sizes

    @property
    def delivered(self) -> "Index":
        """With only the input's changes."""
        if not self.written:
            return self
        changed, deleted = self.changed - self.written, self.deleted - self.written
        return replace(self, changed=changed, deleted=deleted)

    @cached_property
    def unweighed(self) -> DataFrame:
        return self.layers.pick().drop(FROM_RUN)

    @cached_property
    def records(self) -> DataFrame:
        return self.weighed(self.unweighed)

    @cached_property
    def changed_rows(self) -> DataFrame:
        """Tonight's added and updated records, unweighed."""
        layers = self.over(self.stored.bottom.limit(0)) if self.stored else self.layers
        return self.changed.keep(layers.pick()).drop(FROM_RUN)

    def over(self, rows: DataFrame) -> Layers:
        """With some of the stored rows in place of them all."""
        assert self.stored
        return self.layers.with_in_place_of(self.stored, rows)

    def weighed(self, rows: DataFrame) -> DataFrame:
        """Some of `unweighed`, with tonight's term frequencies."""
        return with_moved(rows, self.moved_frequencies)


@dataclass(frozen=True)
class _Compared:
    """`difference` has the records that differ: the kind of change, and what the store assigned."""

    rows: DataFrame
    difference: DataFrame
    counts: dict[str, dict[str, int]]


def first_index(policy: Policy, arrival: Arrival, hold: Hold) -> Index:
    incoming = intake.combine(policy, arrival.inputs).where(~F.col(DELETED)).drop(DELETED)
    rows = mapped(policy, _stamped(incoming.withColumn(DIGEST, digest(incoming)), arrival.run_id))
    plan = plan_for(policy, rows)
    prepared = prepare_and_check(policy, plan, rows, {}, hold, takes_input=True)
    layers, moved = without_shared_values(
        plan, Layers(prepared.records), None, prepared.conventions, hold
    )
    records = with_frequencies(layers.pick(), plan.frequencies, hold)
    records = hold(records) if plan.frequencies or moved else records
    counts = {source: _NO_CHANGES | {ADDED: count} for source, count in prepared.counts.items()}
    return Index(
        plan, Layers(records), prepared.conventions, counts, EVERYTHING, warnings=prepared.warnings
    )


def next_index(policy: Policy, arrival: Arrival, stored: Stored, hold: Hold) -> Index:
    kept, incoming, written = _aligned(policy, arrival, stored, hold)
    is_widened = _has_other_types(as_they_came(stored.records), kept)
    if is_widened or stored.is_from_other_code:
        kept = kept.withColumn(DIGEST, digest(kept))
    given, taken = _compare_both(policy, arrival, incoming, written, kept, hold)
    changed, deleted, deleted_rows, rows = NOTHING, NOTHING, None, None
    if compared := [one for one in (given, taken) if one]:
        incoming = union(one.rows for one in compared)
        difference = union(one.difference for one in compared)
        counts = _totals(*(one.counts for one in compared))
        deleted_rows = difference.where(F.col(_KIND) == REMOVED)
        deleted = Selection.counted(deleted_rows.select(RECORD), counts[REMOVED])
        arrived = difference.where(F.col(_KIND) != REMOVED).drop(_KIND)
        changed = Selection.counted(arrived.select(RECORD), counts[ADDED] + counts[UPDATED])
        if changed:
            rows = (
                incoming.drop(DELETED)
                .withColumnRenamed(_NEW_DIGEST, DIGEST)
                .join(joinable(arrived, changed.count), RECORD)
            )
            rows = _stamped(rows, arrival.run_id).withColumn(
                COMPONENT, F.coalesce(COMPONENT, RECORD)
            )
            rows = mapped(policy, rows)
    kept = mapped(policy, (changed | deleted).drop(kept))
    plan = plan_for(policy, kept)
    prepares_anew = plan.preparation_fingerprint != stored.preparation
    if prepares_anew:
        check_nothing_is_lost(policy, (changed | deleted).drop(stored.records), kept)
    reshaped = _types(stored.records) != _types(kept)
    index = Index(
        plan,
        Layers(kept),
        stored.conventions,
        given.counts if given else {},
        changed,
        deleted,
        deleted_rows,
        reshaped=reshaped,
    )
    if not (reshaped or prepares_anew or is_widened or stored.is_from_other_code):
        index = replace(index, stored=stored.layers)
    if taken:
        keys = Selection.counted(taken.rows.select(RECORD), sum(_totals(taken.counts).values()))
        index = replace(index, written=keys, written_counts=taken.counts)
    has_new_types = _has_other_types(stored.records, kept)
    index = _prepared(policy, index, rows, has_new_types or prepares_anew, hold)
    if has_new_types or prepares_anew:
        index = replace(index, drifted=holders_of_shared_values(plan, kept, hold))
    if has_new_types or prepares_anew or changed or deleted:
        index = _without_shared_values(index, hold)
    # A new year gives some dates in the past another value, though policy and code are the same.
    has_past_dates = any(spec.past for spec in plan.preparation.fields)
    may_be_new_year = prepares_anew and has_past_dates and not stored.is_from_other_code
    if has_new_types or may_be_new_year:
        index = replace(index, retyped=_has_other_values(plan, kept, index.records))
    return _recounted(index, hold)


def _aligned(
    policy: Policy, arrival: Arrival, stored: Stored, hold: Hold
) -> tuple[DataFrame, DataFrame | None, DataFrame | None]:
    """The stored records, the input's and the live writes, with new digests, in one schema."""
    kept, live = as_they_came(stored.records), arrival.live
    written = [live.rows(policy, stored.records)] if live and live.waiting else []
    if not (arrival.inputs or written):
        return kept, None, None
    named = [
        intake.named_records(policy, one, arrival.allow_missing_columns) for one in arrival.inputs
    ]
    if named and not arrival.allow_missing_columns:
        pairs = zip(arrival.inputs, named, strict=True)
        labelled = [(one.label, frame) for one, frame in pairs if not one.deletes]
        refuse_vanished_columns(policy, stored.records, labelled)
    if not (written or (live and live.later)):
        kept = _without_idle_types(policy, arrival, kept, named)
    kept, *frames = align([kept, *named, *written])
    given = frames[: len(named)]
    both = [with_copies_numbered(policy.settings, union(given)) if given else None]
    both.append(frames[-1] if written else None)
    incoming, writes = (
        None if one is None else hold(one.withColumn(_NEW_DIGEST, digest(one))) for one in both
    )
    return kept, incoming, writes


def _without_idle_types(
    policy: Policy, arrival: Arrival, kept: DataFrame, named: list[DataFrame]
) -> DataFrame:
    """A stored column makes tonight's values text only if one of its own outlasts the night."""
    if not (names := made_text_by(kept, named)):
        return kept
    keys = union(frame.select(RECORD) for frame in named)
    lasting = kept.join(keys, RECORD, "left_anti")
    if not arrival.changes:
        replaced = [*intake.source_counts(keys), *intake.whole_sources(policy, arrival.inputs)]
        lasting = lasting.where(~source_of().isin(replaced))
    counts = (F.count(column(name)).alias(f"filled_{n}") for n, name in enumerate(names))
    filled = lasting.agg(*counts).collect()[0]
    idle = {name for name, count in zip(names, filled, strict=True) if not count}
    return kept.select(
        *(F.lit(None).alias(name) if name in idle else column(name) for name in kept.columns)
    )


def _prepared(
    policy: Policy, index: Index, rows: DataFrame | None, all_again: bool, hold: Hold
) -> Index:
    plan, kept = index.plan, index.unweighed
    undeclared = {spec.name for spec in plan.preparation.fields if spec.second_convention is None}
    known = {name: sources for name, sources in index.conventions.items() if name in undeclared}
    if all_again:
        own = [
            name
            for name in (RECORD, DIGEST, CHANGED_RUN, PENDING, *_ASSIGNED)
            if name in kept.columns
        ]
        bare = kept.select(*map(column, user_columns(kept)), *hidden_columns(kept), *own)
        every = bare if rows is None else union([bare, rows])
        done = prepare_and_check(policy, plan, every, known, hold, takes_input=rows is not None)
        index = replace(index, layers=Layers(done.records), reshaped=True)
    elif rows is not None:
        done = prepare_and_check(
            policy, plan, rows, known, hold, ids_are_checked=True, takes_input=True
        )
        index = _with_rows(index, done.records)
    else:
        return _with_rows(index, None)
    return replace(index, conventions=done.conventions, warnings=done.warnings)


def _with_rows(index: Index, rows: DataFrame | None) -> Index:
    if index.stored:
        return replace(index, layers=index.stored.under(rows, (index.changed | index.deleted).drop))
    return index if rows is None else replace(index, layers=Layers(union([index.unweighed, rows])))


def _without_shared_values(index: Index, hold: Hold) -> Index:
    arrived = index.changed_rows if index.stored else None
    layers, moved = without_shared_values(
        index.plan, index.layers, arrived, index.conventions, hold
    )
    return _with_drift(replace(index, layers=layers), moved.keys, hold)


def _with_drift(index: Index, records: DataFrame | None, hold: Hold) -> Index:
    return replace(index, drifted=index.drifted | _unchanged(index, records, hold))


def _unchanged(index: Index, records: DataFrame | None, hold: Hold) -> Selection:
    if records is None:
        return NOTHING
    return Selection.of(index.changed.drop(records.toDF(RECORD)).distinct(), hold)


def _has_other_values(plan: Plan, before: DataFrame, after: DataFrame) -> bool:
    """Whether preparing the same records again changed a standard value or a window key."""
    names = plan.preparation.schema.names
    if any(dict(before.dtypes).get(name) != dict(after.dtypes)[name] for name in names):
        return True
    earlier = before.select(RECORD, *(F.col(name).alias(f"{name}_before") for name in names))
    differs = " OR ".join(f"NOT ({name} <=> {name}_before)" for name in names)
    return not after.select(RECORD, *names).join(earlier, RECORD).where(differs).isEmpty()


def _recounted(index: Index, hold: Hold) -> Index:
    """Brings the term frequencies up to date, and finds the records whose own have changed."""
    frequencies, records = index.plan.frequencies, index.unweighed
    if any(frequency.column not in records.columns for frequency in frequencies):
        counted = hold(with_frequencies(records, frequencies, hold))
        index = replace(index, layers=Layers(counted), stored=None)
        return _with_drift(index, counted.select(RECORD), hold)
    if not (frequencies and (index.changed or index.deleted)):
        return index
    moved = moved_frequencies(records, frequencies, hold)
    rare = holders(index.layers, [one for one in moved if not one.frequency.by_term])
    index = replace(index, moved_frequencies=moved, reweighed=_unchanged(index, rare, hold))
    terms = holders(index.layers, [one for one in moved if one.frequency.by_term])
    return _with_drift(index, terms, hold)


def _compare_both(
    policy: Policy,
    arrival: Arrival,
    incoming: DataFrame | None,
    written: DataFrame | None,
    kept: DataFrame,
    hold: Hold,
) -> tuple[_Compared | None, _Compared | None]:
    """The input and the live writes against the store. No record is in both results."""
    given, spared, overruled = None, NOTHING, NOTHING
    if incoming is not None:
        _, found = together(
            lambda: intake.check_ids(incoming), lambda: intake.source_counts(incoming)
        )
        if not arrival.changes:
            found = dict.fromkeys(intake.whole_sources(policy, arrival.inputs), 0) | found
        if arrival.live:
            made = None if written is None else digests(written, _NEW_DIGEST)
            said, had = digests(incoming, _NEW_DIGEST), kept.select(RECORD, DIGEST)
            whole = () if arrival.changes else list(found)
            spared, overruled = arrival.live.weigh(said, made, had, whole, hold)
        given = _compare(arrival, spared.drop(incoming), found, spared.drop(kept), hold)
    if written is None:
        return given, None
    written = overruled.drop(written)
    found = intake.source_counts(written)
    return given, _compare(replace(arrival, changes=True), written, found, kept, hold)


def _compare(
    arrival: Arrival, incoming: DataFrame, sizes: Mapping[str, int], kept: DataFrame, hold: Hold
) -> _Compared:
    """`sizes` has the rows of each source in `incoming`."""
    assigned = [name for name in _ASSIGNED if name in kept.columns]
    old = kept.select(RECORD, DIGEST, *assigned)
    counts = {source: dict(_NO_CHANGES) for source in sizes}
    if arrival.changes:
        old = Selection.counted(incoming.select(RECORD), sum(sizes.values())).keep(old)
    else:
        old = old.where(source_of().isin(list(counts)))
    both = incoming.select(RECORD, _NEW_DIGEST, DELETED).join(old, RECORD, "full")
    differs = "true" if arrival.treat_all_as_new else f"{DIGEST} != {_NEW_DIGEST}"
    kind = f"""CASE WHEN coalesce({DELETED}, true) THEN if({DIGEST} IS NULL, NULL, '{REMOVED}')
        WHEN {DIGEST} IS NULL THEN '{ADDED}' WHEN {differs} THEN '{UPDATED}' END"""
    difference = hold(
        both.select(RECORD, *assigned, F.expr(kind).alias(_KIND)).where(F.col(_KIND).isNotNull())
    )
    for source, change, count in difference.groupBy(source_of(), _KIND).count().collect():
        counts[source][change] = count
    return _Compared(incoming, difference, counts)


def _totals(*by_source: Mapping[str, Mapping[str, int]]) -> dict[str, int]:
    counts = [one for some in by_source for one in some.values()]
    return {kind: sum(one[kind] for one in counts) for kind in _NO_CHANGES}


def _stamped(rows: DataFrame, run_id: int) -> DataFrame:
    return rows.withColumns({CHANGED_RUN: F.lit(run_id).cast("long"), PENDING: F.lit(False)})


def _types(frame: DataFrame) -> dict[str, str]:
    names = [*user_columns(frame), *hidden_columns(frame)]
    return {name: frame.schema[name].dataType.simpleString() for name in names}


def _has_other_types(before: DataFrame, after: DataFrame) -> bool:
    types = _types(after)
    return any(types.get(name, kind) != kind for name, kind in _types(before).items())

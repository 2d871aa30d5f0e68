"""The record index after tonight's input: what is new, changed and deleted, all prepared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import PREFIX, RECORD
from matching.engines.frames import EVERYTHING, NOTHING, Hold, Selection, joinable, together, union
from matching.engines.sql import (
    CHANGED_RUN,
    COMPONENT,
    DIGEST,
    FINAL_KEY,
    MATCH_KEY,
    PENDING,
    as_text,
    born_in,
    column,
    find_column,
    source_of,
    user_columns,
)
from matching.errors import LimitError, MatchlakeError
from matching.fields.preparation import Conventions
from matching.fields.stage import plan_for, prepare_and_check
from matching.policy.loading import Policy
from matching.policy.plan import Plan
from matching.scoring.stage.frequencies import with_frequencies
from matching.sources import intake
from matching.sources.alignment import align
from matching.sources.intake import DELETED, Input
from matching.sources.mapping import as_they_came, check_nothing_is_lost, hidden_columns, mapped

ADDED, UPDATED, REMOVED = "added", "updated", "deleted"

_KIND = f"{PREFIX}change"
_NEW_DIGEST = f"{PREFIX}new_digest"
_ASSIGNED = (COMPONENT, MATCH_KEY, born_in(MATCH_KEY), FINAL_KEY, born_in(FINAL_KEY))
_LIKELY_DELETION_MARKS = ("deleted", "_deleted", "is_deleted", "__deleted")


@dataclass(frozen=True)
class Arrival:
    """Tonight's input: the whole of its sources, or with `changes` only what changed."""

    inputs: Sequence[Input]
    run_id: int
    changes: bool = False
    allow_deletions: bool = False


@dataclass(frozen=True)
class Stored:
    records: DataFrame
    sources: Mapping[str, int]
    conventions: Conventions
    preparation: str


@dataclass(frozen=True)
class Index:
    """`records` carry the component and keys that they had, if the store had any.

    `drifted` records are as they were, but for their term frequencies. `reshaped` says that every
    record has new columns, and `retyped` that stored values changed their type.
    """

    plan: Plan
    records: DataFrame
    conventions: Conventions
    counts: Mapping[str, int] = field(default_factory=dict)
    changed: Selection = NOTHING
    changed_rows: DataFrame | None = None
    deleted: Selection = NOTHING
    deleted_rows: DataFrame | None = None
    drifted: Selection = NOTHING
    reshaped: bool = False
    retyped: bool = False


def first_index(policy: Policy, arrival: Arrival, hold: Hold) -> Index:
    incoming = intake.combine(policy, arrival.inputs).where(~F.col(DELETED)).drop(DELETED)
    rows = mapped(policy, _stamped(incoming.withColumn(DIGEST, _digest(incoming)), arrival.run_id))
    plan = plan_for(policy, rows)
    prepared = prepare_and_check(policy, plan, rows, {}, hold)
    records = with_frequencies(prepared.records, plan.frequencies, hold)
    records = hold(records) if plan.frequencies else records
    return Index(
        plan, records, prepared.conventions, {ADDED: sum(prepared.counts.values())}, EVERYTHING
    )


def next_index(policy: Policy, arrival: Arrival, stored: Stored, hold: Hold) -> Index:
    kept, rows = as_they_came(stored.records), None
    counts: dict[str, int] = {}
    changed, deleted, deleted_rows = NOTHING, NOTHING, None
    if arrival.inputs:
        given = intake.combine(policy, arrival.inputs)
        kept, incoming = align([kept, given])
        incoming = hold(incoming.withColumn(_NEW_DIGEST, _digest(incoming)))
        difference, counts = _compare(policy, arrival, incoming, stored, hold)
        deleted_rows = difference.where(F.col(_KIND) == REMOVED)
        deleted = Selection.counted(deleted_rows.select(RECORD), counts[REMOVED])
        arrived = difference.where(F.col(_KIND) != REMOVED).drop(_KIND)
        changed = Selection.counted(arrived.select(RECORD), counts[ADDED] + counts[UPDATED])
        if changed:
            _check_columns(policy, arrival, given, changed.keep(incoming), stored)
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
    before, after = _types(stored.records), _types(kept)
    retyped = any(after.get(name, kind) != kind for name, kind in before.items())
    plan = plan_for(policy, kept)
    prepares_anew = plan.preparation_fingerprint != stored.preparation
    if prepares_anew:
        check_nothing_is_lost(policy, (changed | deleted).drop(stored.records), kept)
    index = Index(
        plan,
        kept,
        stored.conventions,
        counts,
        changed,
        None,
        deleted,
        deleted_rows,
    )
    index = replace(index, reshaped=before != after, retyped=retyped)
    index = _prepared(policy, index, rows, retyped or prepares_anew, hold)
    return _recounted(index, hold)


def _prepared(
    policy: Policy, index: Index, rows: DataFrame | None, all_again: bool, hold: Hold
) -> Index:
    plan, kept = index.plan, index.records
    undeclared = {spec.name for spec in plan.preparation.fields if spec.second_convention is None}
    known = {name: sources for name, sources in index.conventions.items() if name in undeclared}
    if all_again:
        own = [
            name
            for name in (RECORD, DIGEST, CHANGED_RUN, PENDING, *_ASSIGNED)
            if name in kept.columns
        ]
        bare = kept.select(*map(column, user_columns(kept)), *hidden_columns(kept), *own)
        done = prepare_and_check(
            policy, plan, bare if rows is None else union([bare, rows]), known, hold
        )
        return replace(index, records=done.records, conventions=done.conventions, reshaped=True)
    if rows is None:
        return index
    done = prepare_and_check(policy, plan, rows, known, hold, ids_are_checked=True)
    return replace(
        index,
        records=union([kept, done.records]),
        conventions=done.conventions,
        changed_rows=done.records,
    )


def _recounted(index: Index, hold: Hold) -> Index:
    """Counts term frequencies again, and finds the records whose own have changed."""
    frequencies, records = index.plan.frequencies, index.records
    names = [frequency.column for frequency in frequencies]
    known = [name for name in names if name in records.columns]
    if not names or (known == names and not index.changed and not index.deleted):
        return index
    remembered = records.withColumns({f"{name}_before": F.col(name) for name in known})
    counted = hold(with_frequencies(remembered, frequencies, hold))
    differs = " OR ".join(
        [f"NOT ({name} <=> {name}_before)" for name in known] if known == names else ["true"]
    )
    drifted = Selection.of(index.changed.drop(counted).where(differs).select(RECORD), hold)
    return replace(
        index, records=counted.drop(*(f"{name}_before" for name in known)), drifted=drifted
    )


def _compare(
    policy: Policy, arrival: Arrival, incoming: DataFrame, stored: Stored, hold: Hold
) -> tuple[DataFrame, dict[str, int]]:
    """The records that differ, each with its kind of change and what the store assigned it."""
    _, found = together(lambda: intake.check_ids(incoming), lambda: intake.source_counts(incoming))
    assigned = [name for name in _ASSIGNED if name in stored.records.columns]
    old = stored.records.select(RECORD, DIGEST, *assigned)
    if arrival.changes:
        old = Selection.counted(incoming.select(RECORD), sum(found.values())).keep(old)
    else:
        old = old.where(source_of().isin([*found, *intake.whole_sources(policy, arrival.inputs)]))
    both = incoming.select(RECORD, _NEW_DIGEST, DELETED).join(old, RECORD, "full")
    kind = f"""CASE WHEN coalesce({DELETED}, true) THEN if({DIGEST} IS NULL, NULL, '{REMOVED}')
        WHEN {DIGEST} IS NULL THEN '{ADDED}' WHEN {DIGEST} != {_NEW_DIGEST} THEN '{UPDATED}' END"""
    difference = hold(
        both.select(RECORD, *assigned, F.expr(kind).alias(_KIND)).where(F.col(_KIND).isNotNull())
    )
    counts = dict.fromkeys((ADDED, UPDATED, REMOVED), 0)
    for source, change, count in sorted(difference.groupBy(source_of(), _KIND).count().collect()):
        counts[change] += count
        if (
            change == REMOVED
            and not (arrival.changes or arrival.allow_deletions)
            and count * 2 > stored.sources[source]
        ):
            raise LimitError(
                f"The input lacks {count:,} of the {stored.sources[source]:,} stored records of "
                f'source "{source}", so over half would be deleted. If it holds only what changed, '
                "use --changes. If they are really gone, use --allow-deletions."
            )
    return difference, counts


def _check_columns(
    policy: Policy, arrival: Arrival, given: DataFrame, rows: DataFrame, stored: Stored
) -> None:
    """A column that went missing overnight would silently blank the records that arrive."""
    stored = replace(stored, records=as_they_came(stored.records))
    absent = [name for name in user_columns(stored.records) if not find_column(given, name)]
    if absent:
        theirs = stored.records.where(source_of().isin(list(intake.source_counts(rows))))
        filled = theirs.select(*(F.count(column(name)) for name in absent)).collect()[0]
        unused = [name for name, count in zip(absent, filled, strict=True) if not count]
        blanks = {name: F.lit(None).cast(stored.records.schema[name].dataType) for name in unused}
        plan_for(policy, mapped(policy, given.withColumns(blanks).limit(0)))
    marks = [name for name in user_columns(given) if name.lower() in _LIKELY_DELETION_MARKS]
    if (
        arrival.changes
        and marks
        and not find_column(stored.records, marks[0])
        and not policy.settings.record.deleted
    ):
        raise MatchlakeError(
            f'The changes have a new column, "{marks[0]}". If it marks deletions, say so in the '
            f"policy or with --set record.deleted={marks[0]}. If it is data, add it in a run "
            "without --changes."
        )


def _stamped(rows: DataFrame, run_id: int) -> DataFrame:
    return rows.withColumns({CHANGED_RUN: F.lit(run_id).cast("long"), PENDING: F.lit(False)})


def _types(frame: DataFrame) -> dict[str, str]:
    names = [*user_columns(frame), *hidden_columns(frame)]
    return {name: frame.schema[name].dataType.simpleString() for name in names}


def _digest(frame: DataFrame) -> Column:
    """Nulls leave the hash as it is, so a new column changes only the records that fill it."""
    parts = []
    for name in sorted(user_columns(frame), key=str.casefold):
        text = as_text(column(name), frame.schema[name].dataType)
        parts += [F.when(text.isNotNull(), name.casefold()), text]
    return F.xxhash64(*parts)

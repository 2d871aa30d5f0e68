"""The functions that Python programs, and the command line, call."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timezone
from typing import TYPE_CHECKING

from pyspark.sql import SparkSession

from matching.api.store import Store
from matching.engine.base import engine_of
from matching.engine.delta.tables import DeltaTables
from matching.engine.failures import plain_failures
from matching.engine.scratch import Scratch
from matching.engine.session import spark_session
from matching.errors import MatchlakeError, check_choice
from matching.pipeline.check import ACCEPT, Checking
from matching.pipeline.components.connected import RESOLVERS
from matching.pipeline.flow import run_job
from matching.pipeline.job import make_job
from matching.pipeline.plan import SCOPES
from matching.policy.loading import Policy, as_policy
from matching.profiling.stage.forecast import Forecast, forecast
from matching.sources.inputs import Inputs, Source, read_inputs, session_for
from matching.store.policies import current_policy, displacement_notices, inheritance_notices
from matching.store.runs import moment_of
from matching.store.summary import Progress, RunSummary, Stopwatch
from matching.store.writing import writing

# These packages are imported where they are used, so that a command loads only what it needs.
if TYPE_CHECKING:
    from matching.labels.stage.reading import LabelSources
    from matching.profiling.profiles import Profile

Location = str | os.PathLike[str]


@plain_failures
def run(
    policy: Policy | Location | None,
    inputs: Inputs | None,
    store: Location,
    *,
    spark: SparkSession | None = None,
    changes: bool = False,
    exported_at: datetime | str | None = None,
    scope: str = "full",
    resolver: str = "auto",
    accept: bool = False,
    dry_run: bool = False,
    allow_deletions: bool = False,
    allow_missing_columns: bool = False,
    overrides: Sequence[str] = (),
    read: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> RunSummary:
    """Matches the input with the store and publishes the result, all or nothing.

    With no policy, the store's latest is used. With no input, the stored records are brought up
    to date with the policy, the stewards' decisions and the live writes. Writes made after
    `exported_at` stand against the input.

    A sign of a broken feed raises `LimitError`, unless `accept` is given. `dry_run` publishes
    nothing, and gives the signs as the summary's `alarms`, beside `examples` of the changes.
    """
    check_choice("scope", scope, SCOPES)
    check_choice("resolver", resolver, RESOLVERS)
    chosen = None if policy is None else as_policy(policy, overrides)
    exported = None if exported_at is None else moment_of(exported_at)
    if exported and exported > datetime.now(timezone.utc):
        raise MatchlakeError(
            f"No input can have been taken at {exported_at}, which is yet to come. A time with no "
            "offset is in UTC."
        )
    clock = Stopwatch(progress)
    with clock.stage("read"):
        spark = session_for(inputs, spark)
        if resolver == "graphframes":
            engine_of(spark).require_support("the resolver is graphframes")
        frames = read_inputs(spark, inputs, read, may_be_empty=changes)
    tables = DeltaTables(spark, os.fspath(store))
    with writing(tables) as held:
        if chosen:
            notices = displacement_notices(tables, held.last_run, chosen)
        else:
            notices = inheritance_notices(tables, held.last_run)
        chosen = chosen or current_policy(tables, held.last_run, overrides)
        job = make_job(
            tables,
            held.last_run,
            chosen,
            frames,
            held.scratch.hold,
            changes=changes,
            exported_at=exported,
            allow_deletions=allow_deletions,
            allow_missing_columns=allow_missing_columns,
        )
        job = replace(job, scope=scope, resolver=resolver, clock=clock, notices=notices)
        checks = Checking(tables, None if accept or dry_run else ACCEPT, wants_examples=dry_run)
        return run_job(held, replace(job, checks=checks), dry_run=dry_run)


@plain_failures
def check(
    policy: Policy | Location,
    inputs: Inputs,
    *,
    spark: SparkSession | None = None,
    read: Mapping[str, str] | None = None,
    scratch: Location | None = None,
) -> Forecast:
    """Checks a policy against input, and counts each pass's pairs without scoring any.

    `scratch` is a folder or schema for working tables, where Spark may not checkpoint.
    """
    chosen = as_policy(policy)
    spark = session_for(inputs, spark)
    with Scratch(spark, _tables_at(spark, scratch)) as space:
        return forecast(chosen, read_inputs(spark, inputs, read), space.hold)


@plain_failures
def init(
    inputs: Inputs,
    *,
    id: str | Mapping[str, str] = "",
    source: str | None = None,
    exclude: Sequence[str] = (),
    types: Mapping[str, str] | None = None,
    entity: str | None = None,
    truth: Source | None = None,
    decisions: Location | None = None,
    labels: LabelSources | None = None,
    spark: SparkSession | None = None,
    read: Mapping[str, str] | None = None,
    scratch: Location | None = None,
) -> Policy:
    """Learns a policy from records alone. Its `text` is the YAML to read, edit and check in.

    `id` is the column of the record ids, or a dict of each source's own. The columns of sources
    that differ are mapped to common ones.

    `exclude`, `types` and `entity` say what the data cannot. It also learns from any `truth`,
    `labels` of pairs, and `decisions` of a store's stewards. `scratch` is as for `check`.
    """
    from matching.labels.stage.reading import read_labels
    from matching.learning.stage.learn import LearningOptions, decided_in, learn_policy

    spark = session_for(inputs, spark)
    known = None if truth is None else read_inputs(spark, truth)[0]
    decided = [] if decisions is None else decided_in(DeltaTables(spark, os.fspath(decisions)))
    left_out = [exclude] if isinstance(exclude, str) else exclude
    rows = read_labels(spark, labels)
    lesson = LearningOptions(id, source, left_out, types or {}, entity, known, decided, rows)
    with Scratch(spark, _tables_at(spark, scratch)) as space:
        return learn_policy(read_inputs(spark, inputs, read), lesson, space.hold)


@plain_failures
def profile(
    policy: Policy | Location | None = None,
    inputs: Inputs | None = None,
    store: Location | None = None,
    *,
    spark: SparkSession | None = None,
    read: Mapping[str, str] | None = None,
) -> Profile:
    """Counts each field's values in the input, or else the store, and those new to the store.

    With no policy the store's is used; with neither, every column is a field of text.
    """
    from matching.profiling.stage import profile as profiling

    if inputs is None and store is None:
        raise MatchlakeError("There is nothing to profile. Name an input, a store or both.")
    chosen = None if policy is None else as_policy(policy)
    spark = session_for(inputs, spark)
    return profiling.profile(chosen, read_inputs(spark, inputs, read), _tables_at(spark, store))


def open_store(location: Location, spark: SparkSession | None = None) -> Store:
    """A store in a folder, under an object-store URI, or in a catalog schema."""
    return Store(spark_session(spark), os.fspath(location))


def _tables_at(spark: SparkSession, location: Location | None) -> DeltaTables | None:
    return None if location is None else DeltaTables(spark, os.fspath(location))

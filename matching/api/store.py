"""A store, as Python programs use it."""

from __future__ import annotations

import getpass
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import TYPE_CHECKING

import pandas as pd
from pyspark.sql import DataFrame, SparkSession

from matching.api.decisions import Decisions
from matching.api.groupings import Grouping
from matching.api.tables import Filters, read_table
from matching.clusters.decisions import MERGE, OVERRIDE, REJECT, UNDO, UNMERGE
from matching.engine.delta.tables import DeltaTables
from matching.engine.failures import plain_failures
from matching.engine.scratch import Scratch
from matching.errors import MatchlakeError, check_choice
from matching.operations import erasing, history, overrides, stewardship, verifying
from matching.operations.stewardship import DecisionRequest
from matching.outputs import grouping_tables
from matching.outputs.catalog import held_for_views, view
from matching.outputs.explanation import Explanation
from matching.outputs.exports.writing import write_export
from matching.outputs.views import VIEWS, OutputRequest
from matching.pipeline.flow import compute
from matching.pipeline.job import make_job, whole_snapshot
from matching.pipeline.plan import EXCLUSIVE, FULL, PARTIAL
from matching.pipeline.records.missing_columns import refuse_unrelated_batch
from matching.policy.loading import Policy, as_policy, policy_from_json
from matching.sources.inputs import Inputs, Source, read_inputs
from matching.store import policies, runs
from matching.store.record_names import RecordName, find_records
from matching.store.summary import RunSummary, summary_of
from matching.store.tables import Snapshot

# These packages are imported where they are used, so that a command loads only what it needs.
if TYPE_CHECKING:
    from matching.evaluation.results import Evaluation
    from matching.labels.audit import Audit
    from matching.labels.stage.reading import LabelSources
    from matching.learning.stage.estimating import Estimate
    from matching.report.page import Report


class Store(Decisions):
    """Use `open_store`. Every call sees the latest published run, unless it names another.

    A record is named "ID", "SOURCE:ID" or (source, id). On a cluster a few views keep scratch
    tables, until `close` or the end of a `with` block.
    """

    def __init__(self, spark: SparkSession, location: str) -> None:
        self.spark, self.location = spark, location
        self._tables = DeltaTables(spark, location)
        self._scratch = Scratch(spark, self._tables)

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._scratch.clear()

    @plain_failures
    def runs(self) -> list[RunSummary]:
        """Oldest first."""
        return [
            summary_of(run)
            for run in reversed(runs.read_runs(self._tables) or [runs.find_run(self._tables)])
        ]

    @plain_failures
    def policy(self, run: int | None = None) -> Policy:
        """The policy that a run used."""
        return policy_from_json(runs.find_run(self._tables, run).state.policy, to_read=True)

    @plain_failures
    def table(
        self,
        name: str,
        run: int | None = None,
        *,
        columns: Sequence[str] | None = None,
        only: str | None = None,
        min_score: float | None = None,
        rows: str = "all",
        master: str | None = None,
        since: int | None = None,
        old_values: bool = False,
        as_of: datetime | date | str | None = None,
        key: str | None = None,
    ) -> DataFrame:
        """A table or an output view, as of a run. The filters are those of `matchlake export`."""
        if as_of is not None:
            if run is not None:
                raise MatchlakeError("Give either --run or --as-of.")
            run = runs.run_before(self._tables, as_of)
        filters = Filters(columns, only, min_score, rows, master, since, old_values, key)
        return read_table(self._tables, name, run, filters, self._scratch.hold)

    @plain_failures
    def export(
        self, frame: str | DataFrame, to: str, options: Mapping[str, str] | None = None
    ) -> None:
        """Writes a table, named or from `table`, as .csv, .xlsx or .parquet, or to a JDBC table."""
        write_export(self.table(frame) if isinstance(frame, str) else frame, str(to), options)

    @plain_failures
    def match(
        self,
        inputs: Inputs,
        output: str = "clusters",
        *,
        scope: str = PARTIAL,
        rows: str = "related",
        read: Mapping[str, str] | None = None,
    ) -> DataFrame:
        """What a batch would match; the store is unchanged. Its source is "batch" by default."""
        from matching.lookup.stage.too_little import warn_of_too_little

        check_choice("output", output, tuple(name for name in VIEWS if name != "best_match"))
        check_choice("scope", scope, (FULL, PARTIAL, EXCLUSIVE))
        last = runs.find_run(self._tables)
        policy, hold = policy_from_json(last.state.policy), self._scratch.hold
        batch = [
            replace(one, name=one.name or "batch") for one in read_inputs(self.spark, inputs, read)
        ]
        arrival = {"changes": True, "allow_missing_columns": True, "treat_all_as_new": True}
        job = make_job(self._tables, last, policy, batch, hold, **arrival)
        assert job.before
        for one in batch:
            refuse_unrelated_batch(policy, job.before.records, one)
        outcome = compute(replace(job, scope=scope))
        if outcome:
            warn_of_too_little(outcome.index)
        after = Snapshot(
            outcome.tables.get if outcome else job.before.read, policy, job.arrival.run_id
        )
        after = held_for_views(after, hold, only_related=rows != "all")
        return view(output, OutputRequest(after, hold, job.decided, rows=rows), [])

    @plain_failures
    def search(self, values: Source, *, read: Mapping[str, str] | None = None) -> DataFrame:
        """Each row of a list, with every cluster that holds its values, or else with no key."""
        from matching.lookup.stage.list_search import search_list

        given = read_inputs(self.spark, values, read)[0].frame
        return search_list(self._snapshot(None), given, self._scratch.hold)

    @plain_failures
    def evaluate(
        self,
        truth: Source | None = None,
        run: int | None = None,
        *,
        labels: LabelSources | None = None,
        key: str = "match_key",
        entity: str | None = None,
        examples: int = 3,
        brief: bool = False,
        read: Mapping[str, str] | None = None,
    ) -> Evaluation | Audit | Estimate:
        """A run's clusters against record_id and entity_id (or `entity`) of some or all records.

        `brief` gives the figures alone: no passes, sweep or examples. With the `labels` of an
        audit in place of a truth, the figures are estimates. With neither, it gives a range for
        precision, from the records alone.
        """
        from matching.evaluation.stage.evaluate import evaluate
        from matching.labels.stage import auditing
        from matching.labels.stage.reading import read_labels
        from matching.learning.stage.estimating import estimate_run

        rows = read_labels(self.spark, labels)
        if truth is not None and rows:
            raise MatchlakeError("Give either a truth (--truth) or an audit's labels (--labels).")
        if truth is None:
            if key != "match_key" or entity or read:
                raise MatchlakeError("--key, --entity and --read go with --truth.")
            if not rows:
                run = runs.find_run(self._tables, run).run_id
                return estimate_run(self._snapshot(run), run)
            return auditing.audit_from(self._tables, rows, run)
        known = read_inputs(self.spark, truth, read)[0]
        found = runs.find_run(self._tables, run)
        with Scratch(self.spark, self._tables) as space:
            return evaluate(
                whole_snapshot(self._tables, found),
                known,
                space.hold,
                key=key,
                entity=entity,
                examples=examples,
                brief=brief,
                groupings=lambda name: grouping_tables.keys_table(self._tables, found, name),
            )

    @plain_failures
    def sample(
        self,
        purpose: str,
        size: int | None = None,
        *,
        labels: LabelSources | None = None,
        seed: int = 0,
        to: str | os.PathLike[str] | None = None,
    ) -> pd.DataFrame:
        """Pairs to label, for "learning" or for an "audit". `labels` are those given so far."""
        from matching.labels.stage import auditing, kept, sampling, sheets
        from matching.labels.stage.reading import labels_of, read_labels

        if to is not None:
            sheets.check_target(os.fspath(to))
        given = labels_of(auditing.identify_in_store(self._tables, read_labels(self.spark, labels)))
        kept.keep_new_labels(self._tables, given)
        drawn = sampling.draw_sample(self._tables, purpose, size, seed)
        sheet = sheets.side_by_side(self._tables, drawn, given)
        if to is not None:
            sheets.write_sheet(sheet, os.fspath(to))
        return sheet

    @plain_failures
    def explain(self, one: RecordName, other: RecordName, run: int | None = None) -> Explanation:
        """Why any two records match or do not: values, points, windows and the chain of links."""
        from matching.lookup.stage.browser import Browser

        snapshot = self._snapshot(run)
        return Browser(snapshot).explain(*find_records(snapshot.records, [one, other]))

    @plain_failures
    def report(self, run: int | None = None, *, values: bool = True) -> Report:
        """A page to `save` or to show in a notebook. Without `values` it holds none of a record."""
        from matching.report.page import render
        from matching.report.stage.findings import findings

        return render(findings(self._tables, run, values))

    @plain_failures
    def grouping(self, name: str) -> Grouping:
        """For stewards' decisions on households, or on another grouping."""
        return Grouping(self._tables, name)

    @plain_failures
    def override(
        self,
        record: RecordName,
        values: Mapping[str, object],
        *,
        by: str | None = None,
        why: str | None = None,
    ) -> int:
        """Sets golden values of the record's cluster from the next run on. None makes one blank."""
        return overrides.override(self._tables, [overrides.Correction(record, values, by, why)])[0]

    @plain_failures
    def decide_from(
        self,
        action: str,
        source: Source,
        *,
        by: str | None = None,
        why: str | None = None,
        read: Mapping[str, str] | None = None,
    ) -> list[int]:
        """One action for every row of a file or frame; all are stored, or none."""
        check_choice("action", action, (MERGE, UNMERGE, REJECT, OVERRIDE, UNDO))
        frame = read_inputs(self.spark, source, read)[0].frame
        if action == OVERRIDE:
            corrections = overrides.corrections_from(frame, by, why)
            return overrides.override(self._tables, corrections, from_file=True)
        return self._decide(stewardship.requests_from(frame, action, by, why), from_file=True)

    @plain_failures
    def erase(self, *records: RecordName, key: str | Sequence[str] = ()) -> RunSummary:
        """Removes records, and those of each match `key`, from every table and its history.

        Later runs leave them out. Earlier runs read as if they had never had them.
        """
        return erasing.erase(self._tables, records, [key] if isinstance(key, str) else key)

    @plain_failures
    def readmit(self, *records: RecordName) -> None:
        """Lets later runs take these erased records again."""
        erasing.readmit(self._tables, records)

    @plain_failures
    def rollback(self, run: int) -> RunSummary:
        return history.roll_back(self._tables, run)

    @plain_failures
    def vacuum(self, keep_days: float = 30) -> RunSummary:
        """Lets go of the runs that are older than `keep_days`, but never of the latest."""
        return history.vacuum(self._tables, keep_days)

    @plain_failures
    def verify(self) -> RunSummary:
        """Reads the whole store. Returns its latest run, or raises what is damaged."""
        return verifying.verify(self._tables)

    @plain_failures
    def publish(self, policy: Policy | str | os.PathLike[str], *, by: str | None = None) -> int:
        """Keeps a policy as the one that runs use when they name none. Returns its version."""
        runs.latest_run(self._tables)
        return policies.publish_policy(self._tables, as_policy(policy), by or getpass.getuser())

    @plain_failures
    def policies(self) -> list[policies.PublishedPolicy]:
        return policies.read_policies(self._tables)

    def _snapshot(self, run: int | None) -> Snapshot:
        return whole_snapshot(self._tables, runs.find_run(self._tables, run))

    @plain_failures
    def _decide(self, requests: list[DecisionRequest], from_file: bool = False) -> list[int]:
        return stewardship.decide(self._tables, requests, from_file)

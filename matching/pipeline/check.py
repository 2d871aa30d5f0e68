"""A run's checks: of its input before the costly stages, and of its result before it publishes."""

from dataclasses import replace
from functools import cache

from pyspark.sql import DataFrame

from matching.checks.input_checks import INPUT_CHECKS
from matching.checks.result_checks import RESULT_CHECKS
from matching.checks.samples import Delivery, Result
from matching.engine.delta.tables import DeltaTables
from matching.pipeline.job import Job
from matching.pipeline.measures.delivery import measure_delivery
from matching.pipeline.measures.examples import examples
from matching.pipeline.measures.judging import Verdict, judge, refusal
from matching.pipeline.measures.result import measure_result
from matching.pipeline.records.index import Index
from matching.pipeline.survive import Outcome
from matching.policy.model import ALL_CHECKS, OFF, CheckRule
from matching.store.runs import earlier_inputs
from matching.store.stops import note_stop
from matching.store.summary import Example, RunSummary

ACCEPT = "To see what it would change, use --dry-run. If that is right, run once with --accept."

_AFTER_ACCEPTING = (
    " The last run was accepted in spite of its checks. If this input puts it right, accept this "
    "one too: records then get their earlier keys back."
)
_OFF = CheckRule(limit=OFF)


class Checking:
    """`way_on` ends the message of a stop. With none, as for --accept, alarms are only noted."""

    def __init__(
        self, tables: DeltaTables, way_on: str | None, wants_examples: bool = False
    ) -> None:
        self._tables = tables
        self._history = cache(lambda: earlier_inputs(tables))
        self._way_on, self._wants_examples = way_on, wants_examples
        self._verdict = Verdict()
        self._delivery: Delivery | None = None
        self._result: Result | None = None
        self._examples: list[Example] = []

    def check_input(self, job: Job, index: Index) -> None:
        if job.arrival.inputs and not _are_all_off(job):
            settings = job.policy.settings
            if job.arrival.allow_deletions:
                lifted = dict.fromkeys(("deleted", "stale"), _OFF)
                settings = settings.model_copy(update={"checks": settings.checks | lifted})
            self._delivery = measure_delivery(job, index.delivered, self._history)
            self._add(judge(INPUT_CHECKS, self._delivery, settings, self._history), job, index)

    def check_result(self, job: Job, outcome: Outcome) -> None:
        if not _are_all_off(job):
            self._result = result = measure_result(job, outcome)
            if result.before.get("records"):
                waived = RESULT_CHECKS if self._has_other_cause(job) else ()
                verdict = judge(RESULT_CHECKS, result, job.policy.settings, self._history, waived)
                self._add(verdict, job, outcome.index, outcome.events)
        if self._wants_examples:
            self._examples = examples(job, outcome.index, self._delivery, outcome.events)

    def noted_in(self, summary: RunSummary) -> RunSummary:
        feeds = self._delivery.feeds if self._delivery else ()
        return replace(
            summary,
            inputs={feed.source: feed.figures() for feed in feeds},
            agreement=self._result.agreement if self._result else {},
            alarms=self._verdict.alarms,
            high_readings=self._verdict.high,
            examples=self._examples,
        )

    def _add(
        self, verdict: Verdict, job: Job, index: Index, events: DataFrame | None = None
    ) -> None:
        self._verdict += verdict
        if verdict.alarms and self._way_on:
            if job.last_run:
                shown = examples(job, index, self._delivery, events)
                note_stop(self._tables, job.last_run.run_id, verdict.alarms, shown)
            was_accepted = job.last_run and job.last_run.statistics.get("alarms")
            raise refusal(verdict.alarms, self._way_on + _AFTER_ACCEPTING * bool(was_accepted))

    def _has_other_cause(self, job: Job) -> bool:
        """Whether something other than a known source's feed may move the clusters tonight."""
        feeds = self._delivery.feeds if self._delivery else ()
        return not feeds or any(feed.is_reshaped for feed in feeds) or job.redo.may_move_clusters


def _are_all_off(job: Job) -> bool:
    settings = job.policy.settings
    return settings.checks == {ALL_CHECKS: _OFF} and settings.max_key_change is None

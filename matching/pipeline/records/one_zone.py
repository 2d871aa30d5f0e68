"""Only the data decides a run's result, and not the time zone of its session."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import TypeVar

from matching.engine.time_zone import in_callers_zone, in_utc
from matching.pipeline.job import Job

Result = TypeVar("Result")


def run_in_utc(work: Callable[[Job], Result]) -> Callable[[Job], Result]:
    """Does a job's work in UTC, and then gives the session its own zone back."""

    @wraps(work)
    def in_one_zone(job: Job) -> Result:
        inputs = [
            replace(one, frame=in_callers_zone(one.frame, job.hold)) if one.is_callers else one
            for one in job.arrival.inputs
        ]
        records = job.before.records if job.before else inputs[0].frame
        with in_utc(records.sparkSession):
            return work(replace(job, arrival=replace(job.arrival, inputs=inputs)))

    return in_one_zone

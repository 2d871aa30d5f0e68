"""Threads whose Spark jobs belong to the caller, so that cancelling the caller cancels them."""

from collections.abc import Callable
from typing import Any

import pyspark
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from matching.engine.base import engine_of


def as_callers_job(job: Callable[[], Any]) -> Callable[[], Any]:
    """The job, to run in another thread with this one's job group, tags and scheduler pool."""
    try:
        session = SparkSession.active()
    except PySparkRuntimeError:
        return job
    if pyspark.__version__.startswith("3.") and not engine_of(session).is_connect:
        return pyspark.inheritable_thread_target(job)
    return pyspark.inheritable_thread_target(session)(job)

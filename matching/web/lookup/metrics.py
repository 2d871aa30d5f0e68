"""What the server counts for Prometheus. No label holds anything of a request's own."""

import os
from collections import Counter as Tally
from collections.abc import Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from matching.lookup.answers import Answer
from matching.lookup.following import Follower
from matching.web.lookup.serving import METRICS_FOLDER_VARIABLE

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_SECONDS = (0.005, 0.01, 0.015, 0.025, 0.04, 0.06, 0.1, 0.25, 0.5, 1, 2.5, 10, 30)


class Metrics:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._registry = registry = CollectorRegistry()
        self._requests = Counter(
            "matchlake_requests", "Requests.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "matchlake_request_seconds",
            "Time to answer.",
            ["route"],
            registry=registry,
            buckets=_SECONDS,
        )
        self._verdicts = Counter(
            "matchlake_verdicts", "Records looked up.", ["verdict"], registry=registry
        )
        self._flags = Counter("matchlake_flags", "Flagged answers.", ["flag"], registry=registry)
        self._writes = Counter("matchlake_writes", "Writes.", ["outcome"], registry=registry)
        self.waiting = Gauge(
            "matchlake_waiting_writes",
            "Writes that the run being served has not taken in.",
            registry=registry,
            multiprocess_mode="mostrecent",
        )
        self._run = Gauge(
            "matchlake_run",
            "The run being served.",
            registry=registry,
            multiprocess_mode="mostrecent",
        )
        self._stale = Gauge(
            "matchlake_stale",
            "1 while the store's latest run cannot be read or served.",
            registry=registry,
            multiprocess_mode="mostrecent",
        )

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def count_answers(self, answers: Sequence[Answer]) -> None:
        for verdict, count in Tally(one.verdict for one in answers).items():
            self._verdicts.labels(verdict).inc(count)
        for flag, count in Tally(flag for one in answers for flag in one.flags).items():
            self._flags.labels(flag).inc(count)

    def count_write(self, outcome: str, flags: Sequence[str]) -> None:
        self._writes.labels(outcome).inc()
        for flag in flags:
            self._flags.labels(flag).inc()

    def exposition(self) -> bytes:
        self._run.set(self._follower.run.run_id)
        self._stale.set(bool(self._follower.problem))
        if METRICS_FOLDER_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        of_all_workers = CollectorRegistry()
        MultiProcessCollector(of_all_workers)
        return generate_latest(of_all_workers)

"""What a run did, and how it reports its progress."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any

from matching.store.run_rows import Run

STAGES = ("read", "prepare", "link", "resolve", "identify", "survive", "publish")

# Called with the name of each stage as it starts.
Progress = Callable[[str], None]


@dataclass(frozen=True)
class Example:
    """A record or key that a dry run would change. `values` has each field's old and new one."""

    change: str
    subject: str
    detail: str = ""
    values: dict[str, tuple[str | None, str | None]] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class RunSummary:
    """Totals are of the whole store after the run; `changes`, pairs and events are the run's own.

    `passes` has, for each pass, its `windows`, their `pairs`, the pairs `scored` (a pair that an
    earlier pass scored is not scored again), its `oversized` windows, the pairs that those left
    `uncompared`, and the `links` that it was the first to find.

    `alarms` are what the checks found. A published run that has some was accepted in spite of them.
    """

    run_id: int
    kind: str = "run"
    published: bool = True
    finished_at: datetime | None = None
    records: int = 0
    sources: dict[str, int] = field(default_factory=dict)
    changes: dict[str, int] = field(default_factory=dict)
    keys: int = 0
    clusters: int = 0
    matched: int = 0
    smallest_cluster: int = 0
    largest_cluster: int = 0
    pending: int = 0
    pairs_scored: int = 0
    passes: dict[str, dict[str, int]] = field(default_factory=dict)
    rules: dict[str, int] = field(default_factory=dict)
    links: dict[str, int] = field(default_factory=dict)
    key_events: dict[str, int] = field(default_factory=dict)
    fields: dict[str, dict[str, int]] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    # "embedded" or "spark". A store does not know its engine, so only the run itself says.
    engine: str | None = field(default=None, compare=False, kw_only=True)
    # Pass, key and size. Keys are made of record values, so these are never stored or serialized.
    oversized_windows: list[tuple[str, str, int]] = field(default_factory=list, repr=False)
    # The length of the review queue as the run left it; None where the run did not count it.
    to_review: int | None = None
    # The erased records that the input still had.
    left_out: int = 0
    # Those of the created keys that had been retired, and are back.
    returned_keys: int = 0
    # The live writes that were waiting for it.
    live_writes: int = 0
    # The checks' figures: of each source in the input, and of each lasting field in the clusters.
    inputs: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    agreement: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    high_readings: dict[str, float] = field(default_factory=dict, repr=False)
    alarms: list[str] = field(default_factory=list)
    # For each grouping: its `keys`, those of several clusters, the largest, and the key events.
    groupings: dict[str, dict[str, Any]] = field(default_factory=dict)
    dry_run: bool = False
    examples: list[Example] = field(default_factory=list, repr=False)

    @property
    def accepted(self) -> bool:
        return self.published and bool(self.alarms)

    def as_grouping(self) -> dict[str, Any]:
        shown = ("keys", "clusters", "matched", "largest_cluster", "to_review", "key_events")
        return {name: getattr(self, name) for name in shown}

    def without_work(self) -> "RunSummary":
        """The same store, after a run that scored nothing."""
        passes = {
            name: dict.fromkeys(one, 0) | {"links": one["links"]}
            for name, one in self.passes.items()
        }
        idle = replace(self, changes={}, pairs_scored=0, passes=passes, key_events={}, seconds={})
        quiet: dict[str, Any] = {"key_events": {}}
        groupings = {name: one | quiet for name, one in self.groupings.items()}
        idle = replace(idle, left_out=0, returned_keys=0, live_writes=0, groupings=groupings)
        return replace(idle, warnings=[], inputs={}, high_readings={}, alarms=[])

    def as_dict(self) -> dict[str, Any]:
        """For JSON. It holds no record values."""
        found = asdict(self)
        del found["oversized_windows"], found["examples"]
        finished_at = self.finished_at and self.finished_at.isoformat()
        return found | {"finished_at": finished_at, "accepted": self.accepted}


class Stopwatch:
    def __init__(self, progress: Progress | None = None) -> None:
        self._progress = progress
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str, is_announced: bool = True) -> Iterator[None]:
        if self._progress and is_announced:
            self._progress(name)
        start = time.perf_counter()
        yield
        self.seconds[name] = round(self.seconds.get(name, 0) + time.perf_counter() - start, 2)


def summary_of(run: Run) -> RunSummary:
    figures = {name: value for name, value in run.statistics.items() if name != "accepted"}
    figures["groupings"] = {one: summary_of(run.within(one)).as_grouping() for one in run.groupings}
    return RunSummary(run.run_id, run.kind, finished_at=run.finished_at, **figures)


def stored_figures(summary: RunSummary) -> dict[str, Any]:
    own_columns = ("run_id", "kind", "published", "finished_at", "engine", "dry_run", "groupings")
    return {name: value for name, value in summary.as_dict().items() if name not in own_columns}

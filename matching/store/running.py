"""Before a run: take the store, and gather what the job needs from it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from pyspark import cloudpickle
from pyspark.sql import functions as F

from matching.clusters.decisions import decided_pairs
from matching.columns import PREFIX
from matching.engines.frames import Hold
from matching.engines.kinds import is_embedded
from matching.engines.memory import require_memory, value_bytes_at, value_bytes_in
from matching.engines.scratch import Scratch
from matching.errors import MatchlakeError
from matching.nights.stage.index import Arrival
from matching.nights.stage.job import Job
from matching.policy.loading import (
    Policy,
    overridden_paths,
    policy_from_json,
    without_overridden_limits,
)
from matching.sources.intake import Input
from matching.store import health, publishing
from matching.store.decisions import overrides_in, pairs_frame, read_decisions
from matching.store.delta import DeltaTables
from matching.store.locks import Confirm, locked
from matching.store.policies import read_policies
from matching.store.runs import Run, latest_run
from matching.store.tables import RECORDS, RESULT_TABLES


@dataclass(frozen=True)
class Writing:
    """A store that this process alone may change."""

    tables: DeltaTables
    last_run: Run | None
    scratch: Scratch
    confirm: Confirm

    def publish(self, run: Run, versions: dict[str, int]) -> Run:
        self.confirm()
        return publishing.publish(self.tables, run, versions)


@contextmanager
def writing(
    tables: DeltaTables,
    check: Callable[[DeltaTables, Run], None] = health.require_whole,
    needs_room: bool = True,
) -> Iterator[Writing]:
    if not tables.folder:
        latest_run(tables)  # A lease is a table: none may be written where the store is not ours.
    elif tables.folder.is_file():
        raise MatchlakeError(f"The store {tables.folder} is a file. Name a new or empty folder.")
    with locked(tables, needs_room) as confirm:
        if last_run := latest_run(tables):
            check(tables, last_run)
        tables.require_writable((*RESULT_TABLES, *health.SHARED_TABLES))
        with Scratch(tables.spark, tables, writer=True) as scratch:
            yield Writing(tables, last_run, scratch, confirm)


def current_policy(
    tables: DeltaTables, last_run: Run | None, overrides: Sequence[str] = ()
) -> Policy:
    """The policy that was published last, or else that of the last run."""
    published = read_policies(tables)
    if not (published or last_run):
        raise MatchlakeError(f"The store {tables.location} has no policy yet. Name a policy file.")
    if published or not last_run:
        return policy_from_json(published[-1].stored, overrides)
    return policy_from_json(without_overridden_limits(last_run.state.policy), overrides)


def inheritance_notices(tables: DeltaTables, last_run: Run | None) -> list[str]:
    """For a run that names no policy: the overrides that it takes over from the last run."""
    paths = last_run and overridden_paths(without_overridden_limits(last_run.state.policy))
    if not paths or read_policies(tables):
        return []
    return [
        f"This run has the policy of the last one, with its overrides of {', '.join(paths)}. "
        "To drop them, name the policy file."
    ]


def make_job(
    tables: DeltaTables,
    last_run: Run | None,
    policy: Policy,
    inputs: Sequence[Input],
    hold: Hold,
    **arrival: bool,
) -> Job:
    if not inputs and last_run is None:
        raise MatchlakeError(f"The store {tables.location} is empty, so the run needs an input.")
    feeds = [one.is_change_feed for one in inputs]
    if any(feeds) and not arrival.get("changes"):
        raise MatchlakeError("A change feed holds only what changed. Run it with --changes.")
    if is_embedded(tables.spark):
        require_memory(_value_bytes(tables, last_run, inputs))
    ship_functions(policy)
    history = read_decisions(tables)
    named = pairs_frame(
        tables, [(one.left, one.right or one.left, one.action) for one in history if one.left]
    )
    return Job(
        policy,
        Arrival(inputs, last_run.run_id + 1 if last_run else 1, **arrival),
        hold,
        last_run,
        # With tonight's policy, as the last run's functions may no longer exist.
        publishing.snapshot_of(tables, last_run, policy) if last_run else None,
        pairs_frame(tables, decided_pairs(history)),
        None if named is None else named.select(F.explode(F.array("left", "right"))),
        max((one.number for one in history), default=0),
        overrides=overrides_in(history),
    )


def _value_bytes(tables: DeltaTables, last_run: Run | None, inputs: Sequence[Input]) -> int:
    """The input or the store, whichever is larger: most records of a night are in both."""
    given = sum(value_bytes_at(one.label) for one in inputs)  # A file's label is its location.
    log = tables.log(RECORDS)
    stored = log.files(last_run.table_versions[RECORDS]) if log and last_run else {}
    return max(given, value_bytes_in(stored, without_prefix=PREFIX))


def ship_functions(policy: Policy) -> None:
    """Users' modules travel inside the tasks, so executors need not have them."""
    for module in policy.resources.own_modules():
        cloudpickle.register_pickle_by_value(module)

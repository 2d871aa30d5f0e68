"""What one run is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame

from matching.engines.frames import Hold
from matching.golden.overrides import Override
from matching.nights.code_stamp import SCORING, code_stamps, outdated_steps
from matching.nights.stage.changed_records import FULL
from matching.nights.stage.index import Arrival
from matching.policy.loading import Policy
from matching.store.runs import Run
from matching.store.summary import Stopwatch
from matching.store.tables import Snapshot

if TYPE_CHECKING:
    from matching.checks.stage.checking import Checking


@dataclass(frozen=True)
class Job:
    """`decided` has the stewards' standing pairs; `ever_decided` all records they ever named.

    `batch` is the mark of the stream's batch that is the input, if it is one. `notices` join the
    run's warnings. `match` and `erase` take no feed, and so have no `checks`.
    """

    policy: Policy
    arrival: Arrival
    hold: Hold
    last_run: Run | None = None
    before: Snapshot | None = None
    decided: DataFrame | None = None
    ever_decided: DataFrame | None = None
    decisions_seen: int = 0
    scope: str = FULL
    resolver: str = "auto"
    clock: Stopwatch = field(default_factory=Stopwatch)
    overrides: Sequence[Override] = ()
    batch: str | None = None
    notices: Sequence[str] = ()
    left_out: int = 0
    checks: "Checking | None" = None

    def has_changed(self, stage: str) -> bool:
        """Whether the policy's say in a stage differs from that of the last run."""
        return (
            not self.last_run
            or self.last_run.state.fingerprints[stage] != self.policy.stage_fingerprints()[stage]
        )

    @property
    def redoes_every_cluster(self) -> bool:
        new_policy = any(map(self.has_changed, ("link", "resolve", "survive")))
        return new_policy or bool(self.steps_to_redo)

    @property
    def steps_to_redo(self) -> set[str]:
        """The steps that other code did, and that this run therefore does again."""
        stored = self.last_run.state.fingerprints if self.last_run else code_stamps()
        return outdated_steps(stored) - self.steps_left_outdated

    @property
    def steps_left_outdated(self) -> set[str]:
        """A narrow scope may not compare stored records with each other, even after an upgrade."""
        if not self.last_run or self.scope == FULL:
            return set()
        return outdated_steps(self.last_run.state.fingerprints) & {SCORING}

"""What a run must do again, from the last run, the policy and the code's stamp."""

from dataclasses import dataclass

from matching.code_stamp import PREPARING, SCORING, outdated_steps
from matching.policy.loading import Policy
from matching.store.run_rows import Run

FULL, PARTIAL, EXCLUSIVE, UNMATCHED = SCOPES = ("full", "partial", "exclusive", "none")


@dataclass(frozen=True)
class Redo:
    """The work that a run has besides its changed records. The defaults are a first run's."""

    # Other code may have spelled a value otherwise for its record's digest.
    digests: bool = False
    # The stored links no longer hold.
    all_links: bool = True
    # Every component is resolved again, and every golden record merged again.
    all_clusters: bool = True
    # Pairs that a narrower scope left uncompared are taken up.
    pending_pairs: bool = False
    new_decisions: bool = False
    # Something other than the input may merge or split clusters.
    may_move_clusters: bool = True
    # The steps that other code did: those that this run does again, and those that it leaves.
    upgraded_steps: frozenset[str] = frozenset()
    outdated_steps: frozenset[str] = frozenset()

    @property
    def has_work(self) -> bool:
        return self.all_clusters or self.pending_pairs or self.new_decisions


def plan_redo(last: Run | None, policy: Policy, scope: str, decisions_seen: int) -> Redo:
    if last is None:
        return Redo()
    stored = last.state.fingerprints
    changed = {stage for stage, now in policy.stage_fingerprints().items() if stored[stage] != now}
    outdated = frozenset(outdated_steps(stored))
    # A narrow scope may not compare stored records with each other, even after an upgrade.
    left = frozenset() if scope == FULL else outdated & {SCORING}
    upgraded = outdated - left
    pending = bool(last.statistics["pending"]) and scope == FULL
    return Redo(
        digests=PREPARING in upgraded,
        all_links="link" in changed or SCORING in upgraded,
        all_clusters=bool(changed & {"link", "resolve", "survive"} or upgraded),
        pending_pairs=pending,
        new_decisions=decisions_seen != last.state.decisions_seen,
        may_move_clusters=bool(changed & {"link", "resolve"} or upgraded or pending),
        upgraded_steps=upgraded,
        outdated_steps=left,
    )

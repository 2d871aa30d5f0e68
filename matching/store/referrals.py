"""The `referrals` table: pairs that a steward has passed on, or proposed to merge."""

from dataclasses import astuple, dataclass
from datetime import datetime, timezone

from matching.engine.delta.tables import DeltaTables
from matching.store.labels import PairTable

REFERRALS = PairTable(
    "referrals",
    "entry_id",
    "referred_by string, referred_to string, note string, proposed_by string, "
    "after_decision long, withdraws long, referred_at timestamp",
    private=("note",),
)


@dataclass(frozen=True)
class Referral:
    """It holds until the pair has a later referral, or a decision above `after_decision`.

    With no `to`, it is for any other steward. An entry that `withdraws` another says no more.
    """

    left: str
    right: str
    by: str
    to: str | None = None
    note: str | None = None
    proposed_by: str | None = None
    after_decision: int = 0
    withdraws: int | None = None


def read_referrals(tables: DeltaTables) -> dict[int, Referral]:
    """By number, oldest first, less those that were withdrawn."""
    if not tables.exists(REFERRALS.name):
        return {}
    rows = REFERRALS.pairs(tables).drop("referred_at").orderBy("entry_id").collect()
    found = {number: Referral(left, right, *rest) for left, right, number, *rest in rows}
    withdrawn = {one.withdraws for one in found.values()}
    return {n: one for n, one in found.items() if n not in withdrawn and not one.withdraws}


def append_referral(tables: DeltaTables, referral: Referral) -> int:
    return REFERRALS.append(tables, [(*astuple(referral), datetime.now(timezone.utc))])

"""The queue that stewards share: its order, what has left it, and who has which pair open."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from matching.clusters.decisions import MERGE, Decision, standing
from matching.columns import split_record_key
from matching.report.contributions import margins
from matching.store.referrals import Referral
from matching.web.workbench.open_run import OpenRun, Pair, PlannedMerges

PASSED_ON, TO_APPROVE = "passed on", "to approve"
# A page renews its claims far more often, but browsers wake a hidden tab only once a minute.
CLAIM_SECONDS = 90

# Weak, so that nothing of a run outlasts it: the next may have erased a record.
_ORDERED: WeakKeyDictionary[OpenRun, pd.DataFrame] = WeakKeyDictionary()


def open_referrals(
    referrals: Mapping[int, Referral], history: Sequence[Decision]
) -> dict[Pair, Referral]:
    latest = {(one.left, one.right): one for one in referrals.values()}
    decided = {one.pair: one.number for one in standing(history)} if latest else {}
    return {pair: one for pair, one in latest.items() if decided.get(pair, 0) <= one.after_decision}


def waiting_pairs(
    opened: OpenRun, history: Sequence[Decision], referrals: Mapping[Pair, Referral]
) -> pd.DataFrame:
    """The columns of `_in_order`, with one key for clusters that waiting merges will join.

    A pair is gone once its answer follows from the decisions. Referred pairs lead, and wait for
    an answer of their own, even if a run has joined them meanwhile.
    """
    if opened not in _ORDERED:
        _ORDERED[opened] = _in_order(opened)
    decided = standing(history)
    apart = [one.pair for one in decided if one.action != MERGE]
    roots = PlannedMerges(opened, history).roots()
    places = opened.places([end for pair in (*apart, *referrals) for end in pair])
    keys = {record: roots.get(place.key, place.key) for record, place in places.items()}
    pairs = _ORDERED[opened]
    pairs = pairs[~pairs["pair"].isin([*(one.pair for one in decided), *referrals])]
    left, right = (pairs[end].map(roots).fillna(pairs[end]) for end in ("left_key", "right_key"))
    held_apart = [(keys.get(a), keys.get(b)) for pair in apart for a, b in (pair, pair[::-1])]
    is_apart = pd.Series(zip(left, right, strict=True), pairs.index, object).isin(held_apart)
    pairs = pairs.assign(left_key=left, right_key=right)[(left != right) & ~is_apart]
    referred = [
        {"pair": pair, "reason": TO_APPROVE if one.proposed_by else PASSED_ON}
        | {"left_key": keys[one.left], "right_key": keys[one.right]}
        | {f"{end}_source": split_record_key(getattr(one, end))[0] for end in ("left", "right")}
        for pair, one in referrals.items()
        if keys.keys() >= set(pair) and not (one.proposed_by and keys[one.left] == keys[one.right])
    ]
    return pd.concat([pd.DataFrame(referred), pairs], ignore_index=True) if referred else pairs


def have_other_candidates(waiting: pd.DataFrame, planned: PlannedMerges) -> pd.Series:
    """Whether either cluster also waits for a third. Merging both pairs would chain all three."""
    ends = waiting[["left_key", "right_key"]]
    partners = pd.DataFrame(np.r_[ends.to_numpy(), ends.to_numpy()[:, ::-1]]).drop_duplicates()[0]
    contested = {*partners[partners.duplicated()], *planned.roots()}
    return ends["left_key"].isin(contested) | ends["right_key"].isin(contested)


def _in_order(opened: OpenRun) -> pd.DataFrame:
    """Out: the columns of `queued_pairs`, and `pair`. Each cluster's pairs are together.

    The cluster with the likeliest duplicate is first. A pair goes with the busier of its two.
    """
    pairs = opened.browser.queue().to_pandas()
    pairs["pair"] = list(zip(pairs["left"], pairs["right"], strict=True))
    rules = opened.browser.snapshot.plan.rules
    pairs["margin"] = margins(rules, pairs["rule"].to_numpy(), pairs["score"].to_numpy(float))
    left, right = pairs["left_key"], pairs["right_key"]
    busy = pd.concat([left, right]).value_counts()
    lead = left.map(busy) - right.map(busy)
    pairs["group"] = np.where((lead > 0) | ((lead == 0) & (left < right)), left, right)
    pairs["best"] = pairs.groupby("group")["margin"].transform("max")
    order = {"best": False, "group": True, "margin": False, "left": True, "right": True}
    pairs = pairs.sort_values(list(order), ascending=list(order.values()), ignore_index=True)
    return pairs.drop(columns=["left", "right", "rule", "margin", "group", "best"])


@dataclass(frozen=True)
class _Claim:
    pairs: list[Pair]
    until: float


# A steward's name, and one of their tabs.
Desk = tuple[str, str]


class Claims:
    """Whoever has a pair open holds both its clusters, so no two stewards decide on one."""

    def __init__(self) -> None:
        self._claims: dict[Desk, _Claim] = {}
        self._lock = Lock()

    def deal(
        self, desk: Desk, waiting: pd.DataFrame, wanted: pd.Series, kept: list[Pair], more: int
    ) -> pd.DataFrame:
        """The `kept` pairs that can still be the desk's, and `more` of those `wanted`."""
        with self._lock:
            held = self._claims[desk].pairs if desk in self._live() else []
            is_free = ~self.are_taken(desk, waiting)
            is_kept = waiting["pair"].isin(kept)
            own = waiting[is_kept & (is_free | waiting["pair"].isin(held))]
            own = own.iloc[np.argsort([kept.index(pair) for pair in own["pair"]])]
            free = waiting[wanted & is_free & ~is_kept]
            related_first = np.argsort(~touching(free, own).to_numpy(), kind="stable")
            hand = pd.concat([own, free.iloc[related_first[:more]]])
            self._claims[desk] = _Claim(list(hand["pair"]), time.monotonic() + CLAIM_SECONDS)
            return hand

    def release(self, desk: Desk) -> None:
        with self._lock:
            self._claims.pop(desk, None)

    def are_taken(self, desk: Desk, waiting: pd.DataFrame) -> pd.Series:
        others = [
            pair for one, claim in self._live().items() if one != desk for pair in claim.pairs
        ]
        return touching(waiting, waiting[waiting["pair"].isin(others)])

    def stewards(self) -> set[str]:
        return {name for (name, _), claim in self._live().items() if claim.pairs}

    def _live(self) -> dict[Desk, _Claim]:
        now = time.monotonic()
        return {desk: claim for desk, claim in self._claims.copy().items() if claim.until > now}


def touching(pairs: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    keys = {*others["left_key"], *others["right_key"]}
    return pairs["left_key"].isin(keys) | pairs["right_key"].isin(keys)

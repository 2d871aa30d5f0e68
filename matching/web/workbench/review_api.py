"""The requests of the Review page."""

from typing import Any

import pandas as pd
from fastapi import APIRouter

from matching.clusters.decisions import MERGE, Decision, Judgements
from matching.columns import split_record_key
from matching.errors import MatchlakeError
from matching.store.referrals import Referral
from matching.web.workbench.access import TheUser, User
from matching.web.workbench.bench import TheBench
from matching.web.workbench.messages import (
    MAX_AT_ONCE,
    Alike,
    Deal,
    OfDesk,
    PassOn,
    Withdraw,
    keys_of,
)
from matching.web.workbench.open_run import Pair, PlannedMerges
from matching.web.workbench.review_queue import (
    PASSED_ON,
    TO_APPROVE,
    have_other_candidates,
    open_referrals,
    touching,
    waiting_pairs,
)
from matching.web.workbench.staleness import view_of
from matching.web.workbench.steward import Receipt, Steward

routes = APIRouter(prefix="/review")


@routes.post("/deal")
def deal(bench: TheBench, user: TheUser, asked: Deal) -> dict[str, Any]:
    """Claims the page's next pairs. `pairs` also has the skipped ones that still wait."""
    history, desk = bench.store.decisions(), (user.name, asked.desk)
    referrals = open_referrals(bench.store.referrals(), history)
    waiting = waiting_pairs(bench.open_run(), history, referrals)
    listed = pd.Series(True, waiting.index)
    if asked.source:
        listed &= waiting["left_source"].eq(asked.source) | waiting["right_source"].eq(asked.source)
    if asked.reason:
        listed &= waiting["reason"] == asked.reason
    kept = list(map(keys_of, asked.kept))
    # Asked for by name, referred pairs show to all, so that none waits for someone who is away.
    if asked.reason not in (PASSED_ON, TO_APPROVE):
        is_own = waiting["pair"].isin([p for p, one in referrals.items() if _is_for(user, one)])
        is_referred = waiting["reason"].isin([PASSED_ON, TO_APPROVE])
        # A claim on another pair of their clusters would keep them from those they are meant for.
        is_for_others = touching(waiting, waiting[is_referred & ~is_own]) & ~is_own
        listed &= ~is_for_others
        left_alone = set(waiting["pair"][is_for_others])
        kept = [pair for pair in kept if pair not in left_alone]
    is_skipped = listed & waiting["pair"].isin(list(map(keys_of, asked.skipped)))
    hand = bench.claims.deal(desk, waiting, listed & ~is_skipped, kept, asked.more)
    is_taken = bench.claims.are_taken(desk, waiting) & ~waiting.index.isin(hand.index)
    differing = waiting["right_source"][waiting["left_source"] != waiting["right_source"]]
    shown = pd.concat([hand[listed[hand.index].to_numpy(bool)], waiting[is_skipped]])
    return {
        "total": int(listed.sum()),
        "taken": int((is_taken & listed & ~is_skipped).sum()),
        "pairs": [
            _ends(one.pair)
            | {
                "clusters": sorted([one.left_key, one.right_key]),
                "referral": referrals.get(one.pair),
            }
            for one in shown.itertuples()
        ],
        "sources": pd.concat([waiting["left_source"], differing]).value_counts().to_dict(),
        "reasons": waiting["reason"].value_counts().to_dict(),
        "others": sorted(name for name in bench.claims.stewards() if not user.is_called(name)),
    }


@routes.post("/leave")
def leave(bench: TheBench, user: TheUser, asked: OfDesk) -> dict[str, Any]:
    bench.claims.release((user.name, asked.desk))
    return {}


@routes.post("/pass")
def pass_on(bench: TheBench, user: TheUser, asked: PassOn) -> Receipt:
    return Steward(bench, user).pass_on(asked, keys_of(asked))


@routes.post("/withdraw")
def withdraw(bench: TheBench, user: TheUser, asked: Withdraw) -> Receipt:
    return Steward(bench, user).withdraw(asked.referral)


@routes.post("/alike")
def alike(bench: TheBench, user: TheUser, asked: Alike) -> dict[str, Any]:
    """The waiting pairs whose fields agree and differ as this one's do, itself first.

    To be merged with it they score no lower, and to be rejected no higher. `leftOut` counts those
    that were skipped, that another steward has open, that a decision forbids, that need a second
    steward, or whose merge is a choice between candidates.
    """
    opened, history, pair = bench.open_run(), bench.store.decisions(), keys_of(asked)
    waiting = waiting_pairs(opened, history, open_referrals(bench.store.referrals(), history))
    is_asked = waiting["pair"].isin([pair]) & waiting["agreement"].notna()
    if not is_asked.any():
        raise MatchlakeError("This pair has been decided or passed on, so it has none alike.")
    kind, one = ["left_source", "right_source", "reason", "agreement"], waiting[is_asked].iloc[0]
    is_merge = asked.action == MERGE
    is_alike = waiting["score"] >= one["score"] if is_merge else waiting["score"] <= one["score"]
    is_alike &= (waiting[kind] == one[kind]).all(axis=1)
    is_free = ~bench.claims.are_taken((user.name, asked.desk), waiting)
    is_free &= ~waiting["pair"].isin(list(map(keys_of, asked.skipped)))
    judgements, planned = Judgements(history), PlannedMerges(opened, history)
    if is_merge:
        is_free &= ~have_other_candidates(waiting, planned)
    others = waiting[is_alike & is_free & ~is_asked].sort_values("score", ascending=is_merge)
    scores = {pair: one["score"]} | dict(others[["pair", "score"]][: MAX_AT_ONCE - 1].to_numpy())
    places = opened.places([end for each in scores for end in each])
    limit = is_merge and bench.store.approvals().merge_size
    found = []
    for each, score in scores.items():
        decision = Decision(0, asked.action, *each)
        if not (judgements.contradicting(decision) or (limit and planned.size_with(each) >= limit)):
            judgements.add(decision)
            planned.join(each)
            found.append(
                _ends(each) | {"names": [places[end].name for end in each], "score": score}
            )
    return {
        "view": view_of(opened, history, pair),
        "pairs": found,
        "leftOut": int(is_alike.sum()) - len(found),
    }


def _is_for(user: User, referral: Referral) -> bool:
    if referral.to:
        return user.is_called(referral.to)
    return not (user.is_called(referral.by) or user.is_called(referral.proposed_by))


def _ends(pair: Pair) -> dict[str, Any]:
    return {"left": split_record_key(pair[0]), "right": split_record_key(pair[1])}

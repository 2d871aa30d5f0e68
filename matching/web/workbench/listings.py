"""The ways to page through an outcome: each a list of groups of records, the weakest first."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from matching.clusters.graph import lowest_member
from matching.report.page import SETTLED
from matching.scoring.rules import CUT, MERGE, NEAR, NOTIFY
from matching.web.workbench.tuning import DraftOutcome


class Member(NamedTuple):
    """A record, and the link that puts it in its group. The first of a group has none."""

    record: str
    score: float | None = None
    linked_to: str | None = None


@dataclass(frozen=True)
class ListedGroup:
    members: list[Member]
    kind: str = ""
    title: str = ""


@dataclass(frozen=True)
class Listing:
    """Groups are made only for the page that is asked for."""

    count: int
    group: Callable[[int], ListedGroup]


def clusters(outcome: DraftOutcome, least: float) -> Listing:
    """The clusters that links of at least this score make, by the weakest that each needs."""
    links = outcome.needed[outcome.needed["score"] >= least]
    if len(links) < len(outcome.needed):
        # Without its weaker links a cluster falls into parts, each with a pivot of its own.
        ends, records = pd.factorize(np.r_[links["left"], links["right"]], sort=True)
        left, right = np.split(ends, 2)
        links = links.assign(pivot=records[lowest_member(len(records), left, right)[left]])
    order = links.groupby("pivot")["margin"].min().sort_values(kind="stable").index

    def group(position: int) -> ListedGroup:
        pivot = order[position]
        return ListedGroup([Member(pivot), *_outwards(pivot, links[links["pivot"] == pivot])])

    return Listing(len(order), group)


def _outwards(pivot: str, tree: pd.DataFrame) -> list[Member]:
    """Each other record with its link on the way to the pivot, the weakest first."""
    onward: dict[str, list[tuple[float, Member]]] = {}
    for left, right, score, margin in tree[["left", "right", "score", "margin"]].to_numpy():
        onward.setdefault(left, []).append((margin, Member(right, score, left)))
        onward.setdefault(right, []).append((margin, Member(left, score, right)))
    found = list(onward[pivot])
    for _, member in found:
        found += [one for one in onward[member.record] if one[1].record != member.linked_to]
    return [member for _, member in sorted(found)]


def overlapping(outcome: DraftOutcome, least: float) -> Listing:
    """Each record with those of higher id that it links to, unless another group holds them all."""
    links = outcome.merges[outcome.merges["score"] >= least]
    partners: dict[str, dict[str, float]] = {}
    linked_from: dict[str, list[str]] = {}
    for left, right, score in zip(links["left"], links["right"], links["score"], strict=True):
        partners.setdefault(left, {})[right] = score
        linked_from.setdefault(right, []).append(left)
    pivots = [
        pivot
        for pivot, own in partners.items()
        if not any(own.keys() <= partners[other].keys() for other in linked_from.get(pivot, []))
    ]
    pivots.sort(key=lambda pivot: (min(partners[pivot].values()), pivot))

    def group(position: int) -> ListedGroup:
        pivot = pivots[position]
        return ListedGroup(
            [Member(pivot), *(Member(*one, pivot) for one in partners[pivot].items())]
        )

    return Listing(len(pivots), group)


def undecided(outcome: DraftOutcome, least: float) -> Listing:
    """Pairs that were not merged but came close, the closest first."""
    links = outcome.apart[outcome.apart["score"] >= least]
    links = links.sort_values(["score", "left", "right"], ascending=[False, True, True])

    def group(position: int) -> ListedGroup:
        link = links.iloc[position]
        titles = {NEAR: "near miss", CUT: f"cut: {link['reason']}"}
        members = [Member(link["left"]), Member(link["right"], link["score"], link["left"])]
        return ListedGroup(members, link["action"], titles.get(link["action"], link["action"]))

    return Listing(len(links), group)


def unmatched(outcome: DraftOutcome) -> Listing:
    loners = outcome.pivots.index[outcome.sizes == 1]
    return Listing(len(loners), lambda position: ListedGroup([Member(loners[position])]))


def changes(
    outcome: DraftOutcome, previous: DraftOutcome | None, least: float
) -> dict[str, Listing]:
    """The linked pairs that the edit has put in one cluster, those that it has parted, and both."""
    before = previous or outcome
    both = outcome.links.merge(before.links, "outer", ["left", "right"], suffixes=("", "_before"))
    both = both[(both["action"] == MERGE) != (both["action_before"] == MERGE)]
    now, then = (
        both["left"].map(one.pivots) == both["right"].map(one.pivots) for one in (outcome, before)
    )
    both = both[(now != then) & (now == (both["action"] == MERGE))]
    both = both[both[["score", "score_before"]].max(axis=1) >= least]
    both = both.sort_values(["score", "left", "right"], na_position="first")
    merges = both["action"] == MERGE
    return {
        "changes": _changed(both),
        "gained": _changed(both[merges]),
        "lost": _changed(both[~merges]),
    }


def _changed(links: pd.DataFrame) -> Listing:
    def group(position: int) -> ListedGroup:
        link = links.iloc[position]
        score = None if pd.isna(link["score"]) else link["score"]
        was = (
            ""
            if pd.isna(link["score_before"])
            else f", scored {round(link['score_before'], 2):g} before"
        )
        kind, title = (
            ("gained", "now merges") if link["action"] == MERGE else ("lost", "no longer merges")
        )
        members = [Member(link["left"]), Member(link["right"], score, link["left"])]
        return ListedGroup(members, kind, title + was)

    return Listing(len(links), group)


def score_counts(outcome: DraftOutcome, rule: str) -> list[dict[str, object]]:
    """How many of a rule's pairs have each score, to a tenth of a point, and each action."""
    links = outcome.links[outcome.links["rule"] == rule]
    action = links["action"].replace({NOTIFY: SETTLED})
    action[links.index.isin(outcome.to_review.index)] = NOTIFY
    counts = links.assign(score=np.floor(links["score"] * 10 + 1e-6) / 10, action=action)
    return counts.groupby(["score", "action"]).size().reset_index(name="count").to_dict("records")

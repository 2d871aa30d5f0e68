"""The ways to page through an outcome: each a list of groups of records, the weakest first."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from matching.scoring.rules import CUT, MERGE, NEAR
from matching.workbench.tuning import Outcome

# A record and its score; the first of a group is its pivot.
Member = tuple[str, float | None]


@dataclass(frozen=True)
class Group:
    members: list[Member]
    kind: str = ""
    title: str = ""


@dataclass(frozen=True)
class Listing:
    """Groups are made only for the page that is asked for."""

    count: int
    group: Callable[[int], Group]


def clusters(outcome: Outcome, least: float) -> Listing:
    pivots = outcome.pivots[outcome.sizes > 1]
    scores = outcome.best_scores.reindex(pivots.index)
    scores = scores[(scores >= least) & (pivots != pivots.index)]
    by_pivot = scores.groupby(pivots)
    order = by_pivot.min().sort_values(kind="stable").index

    def group(position: int) -> Group:
        own = by_pivot.get_group(order[position]).sort_values(kind="stable")
        return Group([(order[position], None), *own.items()])

    return Listing(len(order), group)


def overlapping(outcome: Outcome, least: float) -> Listing:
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
    return Listing(len(pivots), lambda n: Group([(pivots[n], None), *partners[pivots[n]].items()]))


def undecided(outcome: Outcome, least: float) -> Listing:
    """Pairs that were not merged but came close, the closest first."""
    links = outcome.apart[outcome.apart["score"] >= least]
    links = links.sort_values(["score", "left", "right"], ascending=[False, True, True])

    def group(position: int) -> Group:
        link = links.iloc[position]
        titles = {NEAR: "near miss", CUT: f"cut: {link['reason']}"}
        members: list[Member] = [(link["left"], None), (link["right"], link["score"])]
        return Group(members, link["action"], titles.get(link["action"], link["action"]))

    return Listing(len(links), group)


def unmatched(outcome: Outcome) -> Listing:
    loners = outcome.pivots.index[outcome.sizes == 1]
    return Listing(len(loners), lambda position: Group([(loners[position], None)]))


def changes(outcome: Outcome, previous: Outcome | None, least: float) -> Listing:
    """Pairs that merge now and did not before, and the other way round."""
    before = previous or outcome
    both = outcome.links.merge(before.links, "outer", ["left", "right"], suffixes=("", "_before"))
    both = both[(both["action"] == MERGE) != (both["action_before"] == MERGE)]
    both = both[both[["score", "score_before"]].max(axis=1) >= least]
    both = both.sort_values(["score", "left", "right"], na_position="first")

    def group(position: int) -> Group:
        link = both.iloc[position]
        score = None if pd.isna(link["score"]) else link["score"]
        was = "" if pd.isna(link["score_before"]) else f", scored {link['score_before']:.4g} before"
        kind, title = (
            ("gained", "now merges") if link["action"] == MERGE else ("lost", "no longer merges")
        )
        return Group([(link["left"], None), (link["right"], score)], kind, title + was)

    return Listing(len(both), group)


def score_counts(outcome: Outcome, rule: str) -> list[dict[str, object]]:
    """How many of a rule's pairs have each score, to a tenth of a point, and each action."""
    links = outcome.links[outcome.links["rule"] == rule]
    counts = links.assign(score=np.floor(links["score"] * 10 + 1e-6) / 10)
    return counts.groupby(["score", "action"]).size().reset_index(name="count").to_dict("records")

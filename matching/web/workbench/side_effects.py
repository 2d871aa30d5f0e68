"""What a decision does to records that it does not name."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from matching.clusters.decisions import Decision, decided_pairs
from matching.clusters.refinement import refine
from matching.columns import MATCH_KEY, RECORD, record_key
from matching.lookup.stage.browser import MAX_ROWS, Browser
from matching.scoring.rules import CUT, MERGE

Pair = tuple[str, str]

_LINKS = pa.schema(
    [(name, pa.string()) for name in ("left", "right", "action", "rule")]
    + [("score", pa.float64())]
)


def links_cut_by(
    browser: Browser, history: Sequence[Decision], pair: Pair, action: str
) -> list[Pair]:
    """The links inside today's clusters that the next run must cut to obey one more decision.

    To merge A with B and reject B with C parts A from C, however sure their link is.
    """
    with_it = [*history, Decision(0, action, *pair)]
    named = browser.known({end for one in decided_pairs(with_it) for end in one[:2]})
    cluster_of = {record: row[MATCH_KEY] for record, row in named.items()}
    if cluster_of[pair[0]] == cluster_of[pair[1]]:
        return []  # The steward has this cluster before their eyes.
    clusters = _clusters_reached(cluster_of, with_it, pair[0])
    members = [row[RECORD] for key in clusters for row in browser.members(key, MAX_ROWS)]
    records, inside = browser.records(members), set(members)
    refinement = replace(browser.snapshot.plan.main.refinement, profile=None)
    links = [
        (record_key(*one.left), record_key(*one.right), MERGE, one.rule, one.score)
        for one in browser.cluster_links(clusters)
        if one.action == MERGE and one.score is not None
    ]

    def cut(decisions: Sequence[Decision]) -> set[Pair]:
        rows = [*links, *((*one, None, None) for one in decided_pairs(decisions))]
        own = [dict(zip(_LINKS.names, row, strict=True)) for row in rows if {*row[:2]} <= inside]
        changed = refine(refinement, records, pa.Table.from_pylist(own, _LINKS))[1].to_pylist()
        return {(one["left"], one["right"]) for one in changed if one["action"] == CUT}

    return sorted(cut(with_it) - cut(history))


def _clusters_reached(
    cluster_of: dict[str, str], history: Sequence[Decision], record: str
) -> list[str]:
    """The record's cluster, and all that decisions lead to from it."""
    onward: dict[str, set[str]] = {}
    for left, right, _ in decided_pairs(history):
        if left in cluster_of and right in cluster_of:
            onward.setdefault(cluster_of[left], set()).add(cluster_of[right])
            onward.setdefault(cluster_of[right], set()).add(cluster_of[left])
    found = [cluster_of[record]]
    for cluster in found:
        found += sorted(onward[cluster].difference(found))
    return found

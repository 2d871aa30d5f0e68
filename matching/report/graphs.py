"""A cluster in the form that the charts draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from matching.clusters.guards import DECISION
from matching.columns import RECORD, record_key, split_record_key
from matching.outputs.explanation import Link, Row, field_value
from matching.policy.loading import Policy
from matching.report.contributions import margins, spanning_links
from matching.scoring.rules import MERGE

_NAMES = ("given_name", "surname", "full_name", "name", "company")


def cluster_graph(
    policy: Policy, records: Sequence[Row], links: Sequence[Link], values: bool = True
) -> dict[str, Any]:
    """The records, the pivot first, and those of the merge links that run between them."""
    positions = {split_record_key(row[RECORD]): n for n, row in enumerate(records)}
    inside = [one for one in links if one.action == MERGE and {one.left, one.right} <= {*positions}]
    inside.sort(key=lambda one: (one.left, one.right))
    weakest = _weakest(policy, inside)
    return {
        "nodes": _nodes(policy, records)
        if values
        else [{"label": "", "title": ""} for _ in records],
        "links": [
            {
                "source": positions[one.left],
                "target": positions[one.right],
                "rule": one.rule,
                "score": None if one.reason == DECISION else one.score,
                "weakest": one is weakest,
            }
            for one in inside
        ],
    }


def record_label(policy: Policy, row: Row) -> str:
    """What people would call a record: its names, or else its first field."""
    fields = {name: one for name, one in policy.settings.fields.items() if not one.of}
    naming = [name for name, one in fields.items() if one.type in _NAMES] or list(fields)[:1]
    given = ((field_value(policy, name, row).given, fields[name].expression) for name in naming)
    # Of a field that SQL makes, only the standard value is stored, in lower case.
    return " ".join(text.title() if is_made else text for text, is_made in given if text)


def _nodes(policy: Policy, records: Sequence[Row]) -> list[dict[str, str]]:
    """A record is labelled with its id where its name does not tell it from the others."""
    fields = [name for name, one in policy.settings.fields.items() if not one.of]
    names = [record_label(policy, row) for row in records]

    def node(row: Row, name: str) -> dict[str, str]:
        given = [field_value(policy, field, row).given for field in fields]
        record_id = split_record_key(row[RECORD])[1]
        return {
            "label": name if name and names.count(name) == 1 else record_id,
            "title": " · ".join(filter(None, [record_id, *given])),
        }

    return list(map(node, records, names))


def _weakest(policy: Policy, links: list[Link]) -> Link | None:
    """The weakest link that the cluster cannot do without, where it has several."""
    if len(links) < 2:
        return None
    rules = np.array([None if one.reason == DECISION else one.rule for one in links], object)
    strength = margins(policy.plan().rules, rules, np.array([one.score for one in links], float))
    left = np.array([record_key(*one.left) for one in links], object)
    right = np.array([record_key(*one.right) for one in links], object)
    position = min(spanning_links(left, right, strength), key=lambda n: (strength[n], n))
    return links[position] if np.isfinite(strength[position]) else None

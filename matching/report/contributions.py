"""Which passes and rules would have found a link unaided, and the link a cluster hangs on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from matching.clusters.graph import lowest_member
from matching.columns import window_column
from matching.scoring.batch import Batch
from matching.scoring.in_windows import LinkRules
from matching.scoring.rules import MERGE, Rule
from matching.scoring.scores import Scorer


def finders(
    linking: LinkRules, left: pa.Table, right: pa.Table, named_rule: np.ndarray
) -> np.ndarray:
    """Links by passes and then rules: whether each alone merges the pair.

    A link counts for the rule that it names even under that rule's threshold, where profile
    clustering made it.
    """
    count = left.num_rows
    batch = Batch(pa.concat_tables([left, right]))
    i = np.arange(count)
    shared = [_share_window(batch, number, count) for number in range(len(linking.passes))]
    found = np.zeros((count, len(shared) + len(linking.rules)), bool)
    for number in {number for own in linking.passes for number in own}:
        rule = linking.rules[number]
        scorer = Scorer(rule, batch)
        is_merge = np.array([threshold.action == MERGE for threshold in rule.thresholds] + [False])
        merges = is_merge[scorer.thresholds(scorer.scores(i, i + count))] | (
            named_rule == rule.name
        )
        for position in (n for n, own in enumerate(linking.passes) if number in own):
            found[:, position] |= merges & shared[position]
            found[:, len(shared) + number] |= merges & shared[position]
    return found


def cluster_figures(count: int, left: np.ndarray, right: np.ndarray) -> dict[str, int | None]:
    """Of the clusters of two or more that these links make among `count` numbered records."""
    sizes = np.bincount(lowest_member(count, left, right))
    sizes = sizes[sizes > 1]
    return {
        "matched": int(sizes.sum()),
        "clusters": len(sizes),
        "least": int(sizes.min()) if len(sizes) else None,
        "greatest": int(sizes.max()) if len(sizes) else None,
    }


def margins(rules: Sequence[Rule], named_rule: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """How far each link is over its rule's merge threshold, as a share of the rule's points.

    A steward's link, which has no rule, is stronger than any.
    """
    found = np.full(len(scores), np.inf)
    for rule in rules:
        merging = [one.at for one in rule.thresholds if one.action == MERGE]
        points = sum(comparison.most_points for comparison in rule.comparisons) or 1
        own = named_rule == rule.name
        found[own] = (scores[own] - min(merging or [rule.thresholds[-1].at])) / points
    return found


def spanning_links(left: np.ndarray, right: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """Positions of the strongest links that hold their clusters together; earlier wins a tie."""
    from scipy.sparse import coo_matrix  # Slow to load, and most tasks do without.
    from scipy.sparse.csgraph import minimum_spanning_tree

    ends, records = pd.factorize(np.concatenate([left, right]))
    order = np.argsort(-strength, kind="stable")
    ranks = np.argsort(order) + 1.0
    edges = coo_matrix((ranks, (ends[: len(left)], ends[len(left) :])), (len(records),) * 2)
    return order[minimum_spanning_tree(edges).data.astype(np.int64) - 1]


def _share_window(batch: Batch, position: int, count: int) -> np.ndarray:
    column = batch.column(window_column(position))
    if not pa.types.is_list(column.type):
        codes = column.dictionary_encode().indices.fill_null(-1).to_numpy()
        return (codes[:count] == codes[count:]) & (codes[:count] >= 0)
    keys = column.to_pylist()
    pairs = zip(keys[:count], keys[count:], strict=True)
    return np.array([not set(one or ()).isdisjoint(other or ()) for one, other in pairs], bool)

"""One link for a pair, however many rules and passes found it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.scoring.in_windows import LinkRules

# `action` is for clustering to amend, with its `reason`; `scored_action` stays as the rule gave it.
NAMED_LINKS = pa.schema(
    [
        *((name, pa.string()) for name in ("left", "right", "pass", "rule")),
        ("score", pa.float64()),
        *((name, pa.string()) for name in ("action", "threshold", "scored_action", "reason")),
    ]
)


def strongest_links(linking: LinkRules, links: pa.Table) -> pa.Table:
    """In and out: `LINKS`, with all the links of each pair.

    The strongest action wins, then the higher score, then the earlier rule. The link names the
    first pass that found the pair with that action.
    """
    if not len(links):
        return links
    left, right = (_numbered(links[end]) for end in ("left", "right"))
    pair = left * (right.max() + 1) + right
    strength = of_threshold(linking, links, "strength").to_numpy()
    passes, rule, score = (links[name].to_numpy() for name in ("pass", "rule", "score"))
    by_score = np.lexsort((rule, -score, strength, pair))
    by_pass = np.lexsort((passes, strength, pair))
    first_of_pair = np.r_[True, np.diff(pair[by_score]) != 0]
    best = links.take(by_score[first_of_pair])
    first_pass = pa.array(passes[by_pass[first_of_pair]])
    return best.set_column(best.schema.get_field_index("pass"), "pass", first_pass)


def named_links(linking: LinkRules, pass_names: tuple[str, ...], links: pa.Table) -> pa.Table:
    """In: `LINKS`. Out: `NAMED_LINKS`."""
    action = of_threshold(linking, links, "action")
    columns = [
        links["left"],
        links["right"],
        pa.array(pass_names).take(links["pass"]),
        pa.array([rule.name for rule in linking.rules]).take(links["rule"]),
        links["score"],
        action,
        of_threshold(linking, links, "name"),
        action,
        pa.nulls(len(links), pa.string()),
    ]
    return pa.table(columns, schema=NAMED_LINKS)


def of_threshold(linking: LinkRules, links: pa.Table, attribute: str) -> pa.Array:
    """An attribute of the threshold that each of `LINKS` reached."""
    values = [getattr(one, attribute) for rule in linking.rules for one in rule.thresholds]
    first_of_rule = np.cumsum([0, *(len(rule.thresholds) for rule in linking.rules)])
    positions = first_of_rule[links["rule"].to_numpy()] + links["threshold"].to_numpy()
    return pa.array(values).take(positions)


def _numbered(records: pa.ChunkedArray) -> np.ndarray:
    return pc.dictionary_encode(records.combine_chunks()).indices.to_numpy().astype(np.int64)

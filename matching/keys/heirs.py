"""Which cluster inherits which key, in memory. `pipeline.match_keys` has the rule for frames."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class Claim(NamedTuple):
    """A record of a cluster had this key: from a run, or promised by a live write."""

    record: str
    cluster: int
    key: str
    is_promised: bool
    born: int


def inherited_keys(claims: Iterable[Claim]) -> dict[int, list[Claim]]:
    """For each cluster, a claim to each key that goes to it. The first is the key that it takes.

    A key goes to its largest part. Of several keys a published one wins, then that of the largest
    part, then the oldest.
    """
    parts: dict[tuple[str, int], list[Claim]] = defaultdict(list)
    for claim in sorted(claims):
        parts[claim.key, claim.cluster].append(claim)
    largest: dict[str, list[Claim]] = {}
    for part in sorted(parts.values(), key=lambda part: -len(part)):
        largest.setdefault(part[0].key, part)

    def rank(part: list[Claim]) -> tuple[bool, int, int, str]:
        return part[0].is_promised, -len(part), part[0].born, part[0].record

    inherited = defaultdict(list)
    for part in sorted(largest.values(), key=rank):
        inherited[part[0].cluster].append(part[0])
    return dict(inherited)

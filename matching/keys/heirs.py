"""Which cluster inherits which key, in memory. `pipeline.match_keys` has the rule for frames."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class Claim(NamedTuple):
    """A record of a cluster has or had this key: from a run, or promised by a live write.

    A record's first key is that of the last run, or else the earliest that it was promised.
    """

    record: str
    cluster: int
    key: str
    is_current: bool
    is_first: bool
    is_promised: bool
    born: int
    is_rewritten: bool = False


def inherited_keys(claims: Iterable[Claim]) -> dict[int, list[str]]:
    """For each cluster, the keys that go to it. The first is the key that it takes.

    A key goes to the part in which most records have had it all along, then to that in which most
    have it now. A record that is being rewritten counts last, as it may now be someone else.
    Of several keys a published one wins, then the commonest, then the oldest.
    """
    parts: dict[tuple[str, int], list[Claim]] = defaultdict(list)
    for claim in sorted(claims):
        parts[claim.key, claim.cluster].append(claim)

    def holders(part: list[Claim]) -> int:
        return sum(one.is_current for one in part)

    def right_to_key(part: list[Claim]) -> tuple[int, ...]:
        steady = [one for one in part if one.is_current and not one.is_rewritten]
        return -sum(one.is_first for one in steady), -len(steady), -holders(part), -len(part)

    def rank(part: list[Claim]) -> tuple[bool, int, int, str]:
        is_promised, born = min((one.is_promised, one.born) for one in part)
        return is_promised, -holders(part), born, part[0].record

    heirs: dict[str, list[Claim]] = {}
    for part in sorted(parts.values(), key=right_to_key):
        heirs.setdefault(part[0].key, part)
    inherited = defaultdict(list)
    for part in sorted(heirs.values(), key=rank):
        inherited[part[0].cluster].append(part[0].key)
    return dict(inherited)

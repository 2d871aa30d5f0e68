"""What a check measures: a share, its default limit, and how much of it may be chance."""

from dataclasses import dataclass, replace
from math import sqrt

# Fewer records than this are no sign of anything, whatever their share of a small table.
MIN_RECORDS = 20
# In standard errors. A night compares many shares, so chance is given more room among those.
_COUNT_ERRORS, _SHARE_ERRORS = 3, 4


@dataclass(frozen=True)
class Reading:
    """`share` and `limit` are fractions. `words` hold figures, and never a record's value.

    `noise` is always taken off the share. `slack` is taken off under the default limit only, as
    a limit in the policy is exact. No policy lowers the limit under `min_limit`.
    """

    words: str
    share: float
    limit: float
    source: str | None = None
    field: str | None = None
    noise: float = 0
    slack: float = 0
    min_limit: float = 0
    advice: str = ""

    def at(self, source: str, field: str | None = None) -> "Reading":
        return replace(self, source=source, field=field)


def part(count: int, total: float, words: str, limit: float, step: int = 1) -> Reading:
    """`count` records of a sample of one in `step`, as a share of `total`."""
    share = count * step / total if total else 0
    slack = share if count < MIN_RECORDS else share * _COUNT_ERRORS / sqrt(count)
    figures = f"{'about ' * (step > 1)}{count * step:,} of {round(total):,}"
    return Reading(f"{figures} {words} ({share:.1%})", share, limit, slack=slack)


def chance(before: float, of_before: int, now: float, of_now: int) -> float:
    """By how much the shares of two samples of one population may differ."""
    if min(of_before, of_now) < MIN_RECORDS:
        return 1
    pooled = (before * of_before + now * of_now) / (of_before + of_now)
    return _SHARE_ERRORS * sqrt(pooled * (1 - pooled) * (1 / of_before + 1 / of_now))

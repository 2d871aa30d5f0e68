"""How right a clustering's merges are, as far as that can be told without labels."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PrecisionRange:
    """The true pairwise precision lies from `low` to `high`. `basis` says how that was found."""

    low: float
    high: float
    basis: str

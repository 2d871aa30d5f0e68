"""How right a clustering's merges are, as far as that can be told without labels."""

from dataclasses import dataclass
from math import ceil, floor


@dataclass(frozen=True)
class PrecisionRange:
    """The true pairwise precision lies from `low` to `high`. `basis` says how that was found."""

    low: float
    high: float
    basis: str

    @property
    def ends(self) -> tuple[float, float]:
        """Rounded outwards to hundredths."""
        return floor(round(100 * self.low, 6)) / 100, ceil(round(100 * self.high, 6)) / 100

    def __str__(self) -> str:
        return "precision {:.2f} to {:.2f}".format(*self.ends)

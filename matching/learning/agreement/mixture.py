"""How likely each pair is to be one subject, two relatives, or two strangers.

Relatives are those of one household, or the companies of one office. They agree as duplicates do
in what a household holds, and as strangers do in the rest. Scores are in bits.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from matching.learning.agreement.comparing import Pairs
from matching.learning.agreement.evidence import Evidence
from matching.learning.agreement.priors import OTHER_SURNAME_BITS, Holder
from matching.scoring.rules import Limit

# A table with fewer relatives for each duplicate lists one member of a household, as a rule.
FEW_RELATIVES = 0.2
# No odds are taken to be longer, so that powers of two stay finite.
_MAX_BITS = 100


@dataclass(frozen=True)
class Chances:
    match: np.ndarray
    relative: np.ndarray

    @property
    def stranger(self) -> np.ndarray:
        return (1 - self.match - self.relative).clip(0)


@dataclass(frozen=True)
class Mixture:
    """`matches`, `relatives` and `strangers` count the table's pairs.

    For each field, `m` has the share of duplicates at each level, and `u` that of strangers.
    `limits` keep fields that go together, as a town and its postal code, from counting twice.
    """

    evidence: Sequence[Evidence]
    m: Sequence[np.ndarray]
    u: Sequence[np.ndarray]
    matches: float
    relatives: float
    strangers: float
    limits: Sequence[Limit] = ()

    @cached_property
    def points(self) -> list[np.ndarray]:
        """Each field's match weights by level, within the bounds of its prior.

        Near values never weigh more than equal ones could.
        """
        found = []
        for field, m, u in zip(self.evidence, self.m, self.u, strict=True):
            most = np.array([field.prior.levels[level][1] for level in field.levels[:-1]])
            if field.kind == "given_name":  # It is siblings whose names are alike.
                most = most + max(np.log2(self.matches / self.relatives), 0)
            most_told = 1 if field.prior.holder is Holder.SUBJECT else np.inf
            points = np.log2(m) + np.minimum(-np.log2(u), [*most, most_told])
            plain, below = min(points[-1], 0), np.append(most, 0).clip(max=0)
            points = points.clip(plain, points[0] - np.log2(m[0]))
            found.append(np.where(below, plain + below, points))
        return found

    @property
    def has_households(self) -> bool:
        return self.relatives > FEW_RELATIVES * self.matches

    def of_kind(self, *kinds: str) -> list[int]:
        return [number for number, field in enumerate(self.evidence) if field.kind in kinds]

    def held_by(self, *holders: Holder) -> list[int]:
        return [n for n, field in enumerate(self.evidence) if field.prior.holder in holders]

    def earned(self, pairs: Pairs) -> np.ndarray:
        """Each field's points for each pair, before any limit: an array of fields by pairs."""
        rows = [np.append(own, 0)[at] for own, at in zip(self.points, pairs.level, strict=True)]
        return np.array(rows, np.float32) + pairs.rarity

    def odds(
        self, earned: np.ndarray, held_out: Collection[int] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's odds of being a match, and of being relatives, against being strangers."""
        earned = earned.copy()
        earned[list(held_out)] = 0
        for limit in self.limits:
            limit.apply(earned)
        shared = earned[self.held_by(Holder.HOUSEHOLD, Holder.ADDRESS)].sum(axis=0)
        # Both odds have this factor, so that its bound cannot favour either.
        one_home = _power(shared) / self.strangers
        as_relatives = one_home * self.relatives
        for number in self.of_kind("surname"):
            as_relatives *= _power(-earned[number].clip(-OTHER_SURNAME_BITS, 0))
        for number, field in enumerate(self.evidence):
            if share := field.prior.relatives:
                as_relatives *= 1 - share + share * _power(earned[number])
        return one_home * _power(earned.sum(axis=0) - shared) * self.matches, as_relatives

    def chances(self, earned: np.ndarray, held_out: Collection[int] = ()) -> Chances:
        match, relative = self.odds(earned, held_out)
        return Chances(match / (1 + match + relative), relative / (1 + match + relative))

    def only(self, kept: Sequence[int]) -> "Mixture":
        """Keeps these fields. Limits go by position, so they are dropped."""
        own = {name: [getattr(self, name)[n] for n in kept] for name in ("evidence", "m", "u")}
        return replace(self, **own, limits=())  # type: ignore[arg-type]


def _power(bits: np.ndarray) -> np.ndarray:
    return np.exp2(bits.clip(-_MAX_BITS, _MAX_BITS), dtype=np.float64)

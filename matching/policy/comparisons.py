"""What a `compare` entry means: its members, its levels and its greatest points."""

import math
from dataclasses import dataclass

from matching.policy.model import Compare
from matching.scoring.comparators import COMPARATORS

ELSE = "else"
MAX_WHOLE = 100_000
# For these a level's number is an option, and the level is reached or not.
_NUMBER_MEANS = {
    "edits": "distance",
    "double_metaphone": "distance",
    "number": "tolerance",
    "date": "tolerance",
    "distance": "tolerance",
}


@dataclass(frozen=True)
class LevelKey:
    """A key of `levels`: "0.9", "synonym", "jaro_winkler 0.9" or "edits 1"."""

    using: str
    at: float = 1
    option: tuple[str, float] | None = None


def read_level(key: str, using: str) -> LevelKey | None:
    """None where the key has none of the forms."""
    *name, last = key.split() or [""]
    try:
        number = float(last)
    except ValueError:
        return None if name else LevelKey(last)
    if len(name) > 1 or not number >= 0:
        return None
    if name == [ELSE]:
        return None
    if name and name[0] in _NUMBER_MEANS:
        fits = math.isfinite(number) if name[0] in ("number", "distance") else is_whole(number)
        return LevelKey(name[0], option=(_NUMBER_MEANS[name[0]], number)) if fits else None
    return LevelKey(name[0] if name else using, number) if number <= 1 else None


def is_whole(number: float) -> bool:
    """Whether a number can count edits, days, months or years."""
    return number <= MAX_WHOLE and number == int(number)


def ordered_levels(compare: Compare) -> list[tuple[LevelKey, float]]:
    """As written; but `exact` leads, and each comparator's levels go from strictest to loosest."""
    read = [(read_level(key, compare.using), points) for key, points in compare.levels.items()]
    levels = [(key, points) for key, points in read if key and key.using != ELSE]
    waiting = sorted(levels, key=lambda level: _looseness(level[0], compare))
    ordered = []
    for using in sorted((key.using for key, _ in levels), key=lambda name: name != "exact"):
        ordered.append(next(level for level in waiting if level[0].using == using))
        waiting.remove(ordered[-1])
    return ordered


def _looseness(key: LevelKey, compare: Compare) -> tuple[float, float]:
    if key.option:
        return -key.at, key.option[1]
    return -key.at, getattr(compare, _NUMBER_MEANS[key.using]) if key.using in _NUMBER_MEANS else 0


def comparators_used(compare: Compare) -> list[str]:
    return list(dict.fromkeys(key.using for key, _ in ordered_levels(compare))) or [compare.using]


def options_allowed(compare: Compare) -> set[str]:
    known = [COMPARATORS[name] for name in comparators_used(compare) if name in COMPARATORS]
    return {option for comparator in known for option in comparator.options}


def per_member(compare: Compare) -> list[Compare]:
    """A composite with one weight per member is one comparison per member."""
    return [
        compare.model_copy(update={"field": member, "weight": weight, "weights": {}})
        for member, weight in compare.weights.items()
    ] or [compare]


def most_points(compare: Compare) -> float:
    """The most that a pair can earn here, term frequency aside."""
    weights = [max(weight, 0) for weight in compare.weights.values()]
    return max(0, compare.weight or 0, sum(weights), *compare.levels.values())

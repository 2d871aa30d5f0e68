"""Holds what the checks measure to their limits: the policy's, or the defaults and the usual."""

import json
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from matching.checks.readings import Reading
from matching.checks.samples import History
from matching.errors import LimitError
from matching.policy.mapping import name_key, recipes
from matching.policy.model import ALL_CHECKS, OFF, Settings

Measured = TypeVar("Measured")

# A broken night that was accepted, and the night that mended it, must not make a habit.
_TIMES_OF_A_HABIT = 3
_ROOM_OVER_THE_USUAL = 1.25
_MAX_SHOWN = 12


@dataclass(frozen=True)
class Verdict:
    """`high` has the readings that came near their default limit, from which habits are learned."""

    alarms: list[str] = field(default_factory=list)
    high: dict[str, float] = field(default_factory=dict)

    def __add__(self, other: "Verdict") -> "Verdict":
        return Verdict(self.alarms + other.alarms, self.high | other.high)


def judge(
    checks: Mapping[str, Callable[[Measured], Iterable[Reading]]],
    measured: Measured,
    settings: Settings,
    history: History,
    waived: Collection[str] = (),
) -> Verdict:
    """Of the `waived` checks, only a limit that the policy sets holds."""
    alarms: dict[tuple[str, str | None, str | None], str] = {}
    high: dict[str, float] = {}
    for name, check in checks.items():
        for reading in check(measured):
            place = (name, reading.source, reading.field)
            share, limit = reading.share - reading.noise, _set_limit(settings, name, reading)
            if limit is None and name not in waived:
                # With the default, which tells apart the readings of one check at one place.
                key = json.dumps([*place, reading.limit])
                share, limit = share - reading.slack, reading.limit
                if share > limit / _ROOM_OVER_THE_USUAL and limit:
                    high[key] = round(reading.share, 4)
                if share > limit:
                    limit = max(limit, _usual(history, key) * _ROOM_OVER_THE_USUAL)
            if limit is not None and share > limit:
                alarms.setdefault(place, _describe(name, reading, limit, settings))
    return Verdict(list(alarms.values()), high)


def refusal(alarms: list[str], way_on: str) -> LimitError:
    lines = [f"- {one}" for one in alarms[:_MAX_SHOWN]]
    lines += [f"- and {len(alarms) - _MAX_SHOWN} more."] * (len(alarms) > _MAX_SHOWN)
    return LimitError(
        "\n".join(["The checks stopped this run. Nothing was changed.", *lines, way_on])
    )


def _set_limit(settings: Settings, name: str, reading: Reading) -> float | None:
    limits: list[float | str | None] = [settings.max_key_change] if name == "keys" else []
    for rule in filter(None, map(settings.checks.get, (name, ALL_CHECKS))):
        own = rule.fields.get(reading.field or ""), rule.sources.get(reading.source or "")
        limits += [*own, rule.limit]
    percent = next((one for one in limits if one is not None), None)
    if percent is None:
        return None
    return math.inf if percent == OFF else max(float(percent) / 100, reading.min_limit)


def _usual(history: History, key: str) -> float:
    earlier = sorted((run["high_readings"].get(key, 0) for run in history()), reverse=True)
    return earlier[_TIMES_OF_A_HABIT - 1] if len(earlier) >= _TIMES_OF_A_HABIT else 0


def _describe(name: str, reading: Reading, limit: float, settings: Settings) -> str:
    place = [f'source "{reading.source}"'] if reading.source else []
    place += [_named(settings, reading.source, reading.field)] if reading.field else []
    text = f"{', '.join(place)}: " * bool(place) + reading.words
    check = f"checks.{name}" + " or max_key_change" * (name == "keys")
    return (
        f"{text} [{check}{f', limit {limit * 100:.3g}%' * bool(limit)}]. {reading.advice}".strip()
    )


def _named(settings: Settings, source: str | None, name: str) -> str:
    """A field, with the columns that it reads in the source if they are called otherwise."""
    rule = settings.fields.get(name)
    if rule and rule.expression:
        return f'field "{name}" (from {rule.expression})'
    column = (rule and rule.column) or name
    made = {name_key(common): one.join for common, one in recipes(settings, source or "").items()}
    columns = '", "'.join(made.get(name_key(column)) or [column])
    return f'column "{name}"' if columns == name else f'column "{columns}" (field "{name}")'

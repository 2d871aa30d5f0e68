"""From weighted terms to fields, rules and passes."""

from collections.abc import Iterator
from typing import Any

from matching.errors import MatchlakeError
from matching.policy.importers.marklogic.matches import Condition, MatchOptions, Term
from matching.policy.importers.marklogic.migration import Migration, nested_sql

_MAX_RULES = 64
_MAX_PASSES = 16
_MAX_TERMS_TO_COMBINE = 16
_WINDOW_PARTS: dict[str | None, dict[str, Any]] = {
    "exact": {},
    "zip": {"take": 5},
    "double_metaphone": {"code": "double_metaphone"},
}
# What `zip` gives five digits against nine, where `five_nine` is not set.
_FIVE_NINE_LEVEL = "zip 0.8"

Entry = dict[str, Any]
Window = frozenset[tuple[str, str | None]]


def match_sections(matching: MatchOptions, migration: Migration) -> Entry:
    return {
        "fields": _fields(matching.terms, migration),
        "rules": _rules(matching, migration),
        "passes": _passes(matching, migration),
    }


def _fields(terms: list[Term], migration: Migration) -> Entry:
    fields: Entry = {}
    for one in (one for term in terms for one in term.conditions):
        field = fields.setdefault(one.property, {"type": "text"})
        if one.using == "zip":
            field["type"] = "postal_code"
        if sql := nested_sql(one.property):
            field["from"] = sql
            migration.differs(
                f"{one.property} is read from a nested column. If your input is flat, replace the "
                "field's `from` with its `column`."
            )
    migration.differs(
        "values are compared without case, accents or punctuation. Give fields their types "
        "(surname, identifier, date and so on), so that placeholders count as blank."
    )
    return fields


def _rules(matching: MatchOptions, migration: Migration) -> Entry:
    """A comparison has one field, so each combination of wider rulesets becomes a rule."""
    single = [t for t in matching.terms if len(t.conditions) == 1 and not _is_reduction(t)]
    wide = [term for term in matching.terms if len(term.conditions) > 1 and term.weight > 0]
    reduce = _reductions(matching.terms, migration)
    enough = max(one["at"] for one in matching.thresholds) - sum(
        min(term.weight, 0) for term in matching.terms
    )
    rules: Entry = {}
    for chosen in ([], *_combinations(wide, enough)):
        most = sum(max(term.weight, 0) for term in (*single, *chosen))
        thresholds = [one for one in matching.thresholds if one["at"] <= most]
        compare = [entry for term in chosen for entry in _all_required(term, migration)]
        compare += [_comparison(term, single, matching, migration) for term in single]
        if thresholds and compare:
            name = " + ".join(term.name for term in chosen) or "points"
            rules[f"{name} {len(rules)}" if name in rules else name] = {
                "scoring": "points",
                "compare": compare,
                **({"reduce": reduce} if reduce else {}),
                "thresholds": thresholds,
            }
        if len(rules) > _MAX_RULES:
            raise MatchlakeError(
                f"The rulesets of several properties combine in over {_MAX_RULES} ways. Remove "
                "the lightest of them, and import again."
            )
    _report_unreachable(matching, rules, migration)
    return rules


def _report_unreachable(matching: MatchOptions, rules: Entry, migration: Migration) -> None:
    if not rules:
        notes = "".join(f"\n{note}" for note in migration.notes if "custom" in note)
        raise MatchlakeError(f"No threshold can be reached by the weights carried over.{notes}")
    for one in matching.thresholds:
        if all(one not in rule["thresholds"] for rule in rules.values()):
            migration.left_out(f"the threshold at {one['at']:g}, which no pair can reach.")


def _is_reduction(term: Term) -> bool:
    return term.weight < 0 and all(one.using == "exact" for one in term.conditions)


def _reductions(terms: list[Term], migration: Migration) -> list[Entry]:
    found = []
    for term in terms:
        if _is_reduction(term):
            fields = [one.property for one in term.conditions]
            found.append({"fields": fields, "weight": -term.weight})
        elif term.weight < 0 and len(term.conditions) > 1:
            migration.left_out(
                f'the reducing ruleset "{term.name}", so pairs may merge that it kept apart. '
                "`reduce` takes several properties only where all are compared exactly."
            )
    return found


def _combinations(terms: list[Term], enough: float) -> Iterator[list[Term]]:
    """Heaviest first. One that has enough weight is not extended."""
    terms = sorted(terms, key=lambda term: -term.weight)
    for place, term in enumerate(terms):
        yield [term]
        if term.weight < enough:
            for rest in _combinations(terms[place + 1 :], enough - term.weight):
                yield [term, *rest]


def _entry(condition: Condition) -> Entry:
    return {"field": condition.property, "using": condition.using} | condition.options


def _all_required(term: Term, migration: Migration) -> list[Entry]:
    migration.differs(
        "a ruleset of several properties is a rule of its own. Once such rulesets are enough for "
        "the highest threshold, further ones do not add to the score."
    )
    if any(one.using == "zip" for one in term.conditions):
        migration.differs(f'in the ruleset "{term.name}", ZIP codes must be equal.')
    required = [_entry(one) | {"required": True} for one in term.conditions]
    return [*required, _entry(term.conditions[0]) | {"weight": term.weight}]


def _comparison(
    term: Term, terms: list[Term], matching: MatchOptions, migration: Migration
) -> Entry:
    (condition,) = term.conditions
    others = {
        other.conditions[0].using
        for other in terms
        if other.weight > 0 and other.conditions[0].property == condition.property
    }
    paid_for_equal = {"exact"} if matching.quickstart else {"exact", "double_metaphone"}
    if condition.using == "synonym":
        migration.differs(
            f"equal values of {condition.property} earn the synonym weight only if nothing else "
            "pays for them. MarkLogic gives it to those that its thesaurus lists."
        )
    nothing_for_equal = {
        "double_metaphone": matching.quickstart,
        "synonym": bool(others & paid_for_equal),
        "zip": matching.quickstart and "exact" in others,
    }
    if term.weight > 0 and nothing_for_equal.get(condition.using or ""):
        level = _FIVE_NINE_LEVEL if condition.using == "zip" else condition.using
        return _entry(condition) | {"levels": {"exact": 0, level: term.weight}}
    if condition.using == "zip" and term.weight > 0:
        return _entry(condition) | {"weight": term.weight, "five_nine": term.weight, "nine_nine": 0}
    return _entry(condition) | {"weight": term.weight}


def _passes(matching: MatchOptions, migration: Migration) -> Entry:
    """A window for each least combination of terms that reaches the lowest threshold."""
    terms = [term for term in matching.terms if term.weight > 0]
    lowest = min(one["at"] for one in matching.thresholds)
    windows = _windows(terms, lowest, migration) if len(terms) <= _MAX_TERMS_TO_COMBINE else []
    if not 0 < len(windows) <= _MAX_PASSES:
        windows = _widest([_window([term]) for term in terms])
    if not windows:
        windows = _widest([frozenset({(t.conditions[0].property, "exact")}) for t in terms])
    if any(using == "double_metaphone" for window in windows for _, using in window):
        migration.differs("a window by sound holds primary codes, so it misses alternate ones.")
    migration.differs(
        "MarkLogic names no windows, so the passes are derived from the weights. Count their pairs "
        "with `matchlake check POLICY --input FILE` before a big run."
    )
    return {
        " + ".join(f"{name} {using}".removesuffix(" exact") for name, using in sorted(window)): {
            "window": [{"field": name} | _WINDOW_PARTS[using] for name, using in sorted(window)]
        }
        for window in windows
    }


def _windows(terms: list[Term], lowest: float, migration: Migration) -> list[Window]:
    enough = [own for own in _combinations(terms, lowest) if sum(t.weight for t in own) >= lowest]
    for own in enough:
        if not _window(own):
            names = " and ".join(f"{c.property} ({c.using})" for t in own for c in t.conditions)
            migration.differs(
                f"a pair that agrees only in {names} is not found, as synonyms and functions "
                "make no window key. Add a pass if you need those."
            )
    return _widest([_window(own) for own in enough])


def _window(terms: list[Term]) -> Window:
    conditions = (one for term in terms for one in term.conditions)
    return frozenset((one.property, one.using) for one in conditions if one.using in _WINDOW_PARTS)


def _widest(windows: list[Window]) -> list[Window]:
    """Without those whose pairs another finds anyway."""
    distinct = [window for window in dict.fromkeys(windows) if window]
    return [window for window in distinct if not any(other < window for other in distinct)]

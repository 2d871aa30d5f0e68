"""Whether a policy's rules can work."""

import math
import re
from collections.abc import Callable, Iterable

from matching.errors import PolicyError
from matching.fields.frequencies import MAX_RARITY
from matching.policy import comparisons
from matching.policy.checks import Problems, check_choice, check_reference
from matching.policy.document import Path, Problem
from matching.policy.model import Compare, RuleSection, Settings
from matching.policy.resources import Resources
from matching.policy.sections import FUNCTION_NAME
from matching.scoring.comparators import COMPARATORS

_OPTIONS = {option for comparator in COMPARATORS.values() for option in comparator.options}
_OF_WEIGHTED = {"one_blank", "both_blank", "term_frequency", "floor"}
_UNITS = {
    "number": ("absolute", "percent"),
    "date": ("days", "months", "years"),
    "distance": ("m", "km"),
}


def check_rules(settings: Settings, resources: Resources) -> Problems:
    for name, rule in settings.rules.items():
        path = ("rules", name)
        for number, compare in enumerate(rule.compare):
            yield from _check_compare(
                settings, resources, (*path, "compare", number), rule, compare
            )
        for number, reduce in enumerate(rule.reduce):
            for field in reduce.fields:
                yield from check_reference(
                    settings, (*path, "reduce", number), field.field, field.part
                )
        yield from _check_limits(settings, path, rule)
        yield from _check_totals(path, rule)
        yield from _check_thresholds(resources, path, rule)


def check_choice_or_function(
    resources: Resources, path: Path, what: str, name: str, choices: Iterable[str]
) -> Problems:
    if re.match(FUNCTION_NAME, name):
        yield from _check_resource(path, lambda: resources.function(name))
    else:
        yield from check_choice(path, what, name, choices)


def _check_resource(path: Path, load: Callable[[], object]) -> Problems:
    try:
        load()
    except PolicyError as error:
        yield Problem(path, str(error))


def _check_compare(
    settings: Settings, resources: Resources, path: Path, rule: RuleSection, compare: Compare
) -> Problems:
    yield from check_reference(settings, path, compare.field, compare.part)
    if compare.swap or compare.swap_part:
        other = compare.swap or compare.field, compare.swap_part or compare.part
        yield from check_reference(settings, (*path, "swap"), *other)
    if compare.swap == compare.field and compare.swap_part in (None, compare.part):
        yield Problem((*path, "swap"), "`swap` names the other field, not this one.")
    used = comparisons.comparators_used(compare)
    for name in dict.fromkeys([compare.using, *used]):
        yield from check_choice_or_function(
            resources, (*path, "using"), "comparison", name, COMPARATORS
        )
    yield from _check_weight(settings, path, rule, compare)
    yield from _check_levels(path, compare)
    if all(name in COMPARATORS or ":" in name for name in used):
        yield from _check_options(path, compare, used)
        yield from _check_word_lists(settings, resources, path, compare)
    for member in comparisons.per_member(compare):
        for name in filter(None, (member.field, member.swap)):
            yield from _check_type(settings, path, name, compare.part, used)


def _check_type(
    settings: Settings, path: Path, name: str, part: str | None, used: list[str]
) -> Problems:
    for using in used:
        types = COMPARATORS[using].types if using in COMPARATORS else ()
        if types and name in settings.fields and (part or settings.fields[name].type not in types):
            yield Problem(
                path, f'`{using}` compares whole {" or ".join(types)} fields; "{name}" is not one.'
            )


def _check_weight(settings: Settings, path: Path, rule: RuleSection, compare: Compare) -> Problems:
    ways = (compare.required, compare.weight is not None, compare.weights, compare.levels)
    if sum(map(bool, ways)) != 1:
        choices = "`weight`, `weights`, `levels` and `required`"
        yield Problem(path, f'"{compare.label}" needs exactly one of {choices}.')
    if compare.required and _OF_WEIGHTED.intersection(compare.given):
        yield Problem(path, "a required comparison has no floor, blank handling or term frequency.")
    field = settings.fields.get(compare.field)
    if compare.weights and field and set(compare.weights) != set(field.of):
        message = "`weights` takes one weight for each member of a composite."
        yield Problem((*path, "weights"), message)
    least = min([compare.weight or 0, *compare.weights.values(), *compare.levels.values()])
    if rule.scoring == "percent" and (least < 0 or compare.term_frequency):
        yield Problem(path, "negative points and term frequencies need `scoring: points`.")
    skips = any("skip" in (other.one_blank, other.both_blank) for other in rule.compare)
    if compare.term_frequency and skips:
        yield Problem(path, "`term_frequency` cannot share a rule with `skip`, which rescales.")


def _check_levels(path: Path, compare: Compare) -> Problems:
    for key in compare.levels:
        if comparisons.read_level(key, compare.using) is None:
            yield Problem(
                (*path, "levels", key),
                f'the level "{key}" must be a similarity from 0 to 1, a comparison with an '
                'optional number (such as "jaro_winkler 0.9" or "edits 1"), or "else".',
            )
    if compare.levels and compare.floor is not None:
        yield Problem((*path, "floor"), "`floor` does not apply to `levels`.")
    if list(compare.levels) == [comparisons.ELSE]:
        yield Problem((*path, "levels"), "`levels` needs more than `else`.")


def _check_options(path: Path, compare: Compare, used: list[str]) -> Problems:
    for key in sorted(_OPTIONS & set(compare.given) - comparisons.options_allowed(compare)):
        yield Problem((*path, key), f"`{key}` does not apply to {' or '.join(used)}.")
    for using in used:
        if compare.unit and using in _UNITS:
            yield from check_choice(
                (*path, "unit"), f"unit of {using}", compare.unit, _UNITS[using]
            )
    if "date" in used and not comparisons.is_whole(compare.tolerance):
        yield Problem((*path, "tolerance"), "a date's tolerance is a whole number, up to 100,000.")
    for key in ("five_nine", "nine_nine"):
        if not 0 <= (getattr(compare, key) or 0) <= max(compare.weight or 0, 0):
            yield Problem((*path, key), f"`{key}` must be from 0 to the comparison's `weight`.")


def _check_word_lists(
    settings: Settings, resources: Resources, path: Path, compare: Compare
) -> Problems:
    named = [settings.fields.get(name or "") for name in (compare.field, compare.swap)]
    composite = not compare.weights and any(field and field.of for field in named)
    if compare.collation != "none" and (compare.part or compare.levels or composite):
        yield Problem(
            (*path, "collation"), "`collation` is for a whole, plain field, without `levels`."
        )
    if compare.collation != "none" and not compare.dictionary:
        yield Problem(
            (*path, "collation"), "`collation` says how to look words up in a `dictionary`."
        )
    if compare.filter and not (compare.thesaurus or "").lower().endswith(".xml"):
        yield Problem((*path, "filter"), "`filter` chooses by qualifier in an XML `thesaurus`.")
    if thesaurus := compare.thesaurus:
        yield from _check_resource(
            (*path, "thesaurus"), lambda: resources.thesaurus(thesaurus, compare.filter)
        )
    if dictionary := compare.dictionary:
        yield from _check_resource((*path, "dictionary"), lambda: resources.dictionary(dictionary))


def _check_limits(settings: Settings, path: Path, rule: RuleSection) -> Problems:
    skips = any("skip" in (one.one_blank, one.both_blank) for one in rule.compare)
    for number, limit in enumerate(rule.limits):
        place = (*path, "limits", number)
        if rule.scoring == "percent" or skips:
            yield Problem(place, "a limit needs `scoring: points`, and a rule without `skip`.")
        if limit.at_most is None and limit.at_least is None:
            yield Problem(place, "a limit needs `at_most`, `at_least` or both.")
        for field in limit.fields:
            yield from check_reference(settings, place, field.field, field.part)


def _check_totals(path: Path, rule: RuleSection) -> Problems:
    total = sum(comparisons.most_points(compare) for compare in rule.compare)
    if rule.scoring == "percent" and not math.isclose(total, 100, abs_tol=1e-6):
        remedy = "Raise one" if total < 100 else "Lower one"
        yield Problem(
            path, f"weights total {total:g}, not 100. {remedy}, or set `scoring: points`."
        )
        total = 100
    total += sum(compare.term_frequency * MAX_RARITY for compare in rule.compare)
    for number, threshold in enumerate(rule.thresholds):
        if threshold.at > total + 1e-6:
            message = f"no pair can reach {threshold.at:g}: the most is {total:g}. Lower it."
            yield Problem((*path, "thresholds", number), message)


def _check_thresholds(resources: Resources, path: Path, rule: RuleSection) -> Problems:
    for number, threshold in enumerate(rule.thresholds):
        place = (*path, "thresholds", number)
        yield from check_choice_or_function(
            resources, place, "action", threshold.action, ("merge", "notify")
        )
        if threshold.at in [earlier.at for earlier in rule.thresholds[:number]]:
            yield Problem(place, f"two thresholds are at {threshold.at:g}. Keep one.")

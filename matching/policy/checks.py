"""Whether a well-formed policy can work: its record, fields, passes and guards."""

import math
import re
from collections.abc import Collection, Iterable, Iterator

from matching.checks.input_checks import INPUT_CHECKS, OF_CARRIED_COLUMNS
from matching.checks.result_checks import RESULT_CHECKS
from matching.errors import PolicyError, suggest
from matching.fields.locales import Locales
from matching.fields.patterns import DangerousPatternError, full_matcher
from matching.fields.phonetics import CODES
from matching.fields.standardizers import FIELD_TYPES
from matching.fields.values import standard_values
from matching.fields.window_keys import CHARACTERS, MAX_KEYS_OF_A_RECORD, too_many_keys
from matching.policy.document import Path, Problem
from matching.policy.model import (
    ALL_CHECKS,
    OFF,
    FieldRule,
    Pass,
    Reference,
    Settings,
    Valid,
    WindowPart,
)
from matching.policy.readers import counted_names, field_spec, key_part
from matching.policy.resources import Resources

Problems = Iterator[Problem]

FINAL_PASS = "final"
_NUMBERS = ("integer", "decimal")
_REGIONAL = ("phone", "postal_code")
_WORDED = ("text", *(name for name, kind in FIELD_TYPES.items() if kind.grammar))
_PARTS_WITHOUT_UMLAUTS = (
    *("generation", "gender", "kind", "numbers", "number", "unit", "box", "direction"),
    *("postal_code", "region", "country"),
)
_KEYS_OF_TYPES = {
    **dict.fromkeys(("order", "past"), ("date",)),
    **dict.fromkeys(("region", "region_from"), _REGIONAL),
    **dict.fromkeys(("transliterate", "umlauts"), _WORDED),
    "decimal_mark": _NUMBERS,
}


def check_choice(path: Path, what: str, name: str, choices: Iterable[str]) -> Problems:
    if name not in choices:
        yield Problem(path, f'unknown {what} "{name}". {suggest(name, choices)}', certain=True)


def check_reference(settings: Settings, path: Path, field: str, part: str | None) -> Problems:
    yield from check_choice((*path, "field"), "field", field, settings.fields)
    if part and field in settings.fields and (kind := FIELD_TYPES.get(settings.fields[field].type)):
        yield from check_choice((*path, "part"), f'part of "{field}":', part, kind.parts)


def check_layout(settings: Settings, resources: Resources) -> Problems:
    locales: Locales = ()
    for number, file in enumerate(settings.locales):
        try:
            locales += (resources.locale(file),)
        except PolicyError as error:
            yield Problem(("locales", number), str(error))
    for name, rule in settings.fields.items():
        yield from _check_field(settings, ("fields", name), rule, locales)
    for name, one in settings.passes.items():
        yield from _check_pass(settings, ("passes", name), one)
    for path, guards in settings.all_guards.items():
        for number, reference in enumerate(guards.no_conflict):
            place: Path = (*path, "no_conflict", number)
            yield from check_reference(settings, place, reference.field, reference.part)
    if settings.final:
        yield from _check_rule_names(settings, ("final",), settings.final.rules)
    yield from _check_clustering(settings)
    yield from _check_limits(settings)
    yield from check_single_values(settings, settings.split_fields)


def _check_limits(settings: Settings) -> Problems:
    fields = [*settings.fields, *filter(None, [settings.record.updated_at])]
    for name, rule in settings.checks.items():
        known = (*INPUT_CHECKS, *RESULT_CHECKS, ALL_CHECKS)
        yield from check_choice(("checks", name), "check", name, known)
        for field in () if name in OF_CARRIED_COLUMNS else rule.fields:
            yield from check_choice(("checks", name, "fields", field), "field", field, fields)
        if name == ALL_CHECKS and {rule.limit, *rule.fields.values(), *rule.sources.values()} - {
            None,
            OFF,
        }:
            yield Problem(
                ("checks", name), "no one limit suits all checks. Write off, or name one."
            )


def check_single_values(settings: Settings, multivalued: Collection[str]) -> Problems:
    """Refuses fields of several values where only one has a meaning."""
    for place, key, reference in _needing_one_value(settings):
        rule = settings.fields.get(reference.field)
        if reference.field in multivalued:
            yield Problem(
                place, f'"{reference.field}" holds several values, and `{key}` needs one.'
            )
        elif rule and rule.umlauts and reference.part not in _PARTS_WITHOUT_UMLAUTS:
            message = f'`umlauts` gives "{reference.label}" two values, and `{key}` needs one.'
            yield Problem(place, message)


def _needing_one_value(settings: Settings) -> Iterator[tuple[Path, str, Reference]]:
    for path, guards in settings.all_guards.items():
        for number, reference in enumerate(guards.no_conflict):
            yield (*path, "no_conflict", number), "no_conflict", reference
    for name, rule in settings.rules.items():
        for number, compare in enumerate(rule.compare):
            if compare.term_frequency:
                yield ("rules", name, "compare", number), "term_frequency", compare
    for name, field in settings.fields.items():
        if field.region_from:
            yield ("fields", name, "region_from"), "region_from", Reference(field=field.region_from)


def _check_field(settings: Settings, path: Path, rule: FieldRule, locales: Locales) -> Problems:
    yield from check_choice((*path, "type"), "type", rule.type, FIELD_TYPES)
    if str(path[-1]).startswith("@"):
        yield Problem(path, "a field's name cannot start with @. Rename it, and set `column`.")
    if rule.column and rule.expression:
        yield Problem(path, "set `column` or `from`, not both.")
    if isinstance(rule.max_names, int) and not counted_names(settings):
        message = "`max_names` needs a field of type surname, full_name, name or company."
        yield Problem((*path, "max_names"), message)
    if "of" in rule.given:
        yield from _check_composite(settings, path, rule)
    elif rule.type in FIELD_TYPES:
        misplaced = [
            Problem((*path, key), f"`{key}` is for {' and '.join(types)} fields.")
            for key, types in _KEYS_OF_TYPES.items()
            if key in rule.given and rule.type not in types
        ]
        yield from misplaced or _check_values(settings, path, rule, locales)


def _check_composite(settings: Settings, path: Path, rule: FieldRule) -> Problems:
    if len(rule.of) < 2:
        yield Problem((*path, "of"), "a composite names two or more fields.")
    if rule.type == "coordinates":
        types = [settings.fields[name].type for name in rule.of if name in settings.fields]
        if types != ["decimal", "decimal"]:
            message = "coordinates are `of` two `decimal` fields: latitude, then longitude."
            yield Problem((*path, "of"), message)
    if rule.given != ["type"] * (rule.type == "coordinates") + ["of"]:
        yield Problem(path, "a composite takes only `of`; its members have the other settings.")
    for number, member in enumerate(rule.of):
        yield from check_choice((*path, "of", number), "field", member, settings.fields)
        if member in settings.fields and settings.fields[member].of:
            yield Problem((*path, "of", number), f'"{member}" is a composite itself.')


def _check_values(settings: Settings, path: Path, rule: FieldRule, locales: Locales) -> Problems:
    if rule.region_from:
        countries = [name for name, other in settings.fields.items() if other.type == "country"]
        if rule.region_from not in countries:
            message = f'"{rule.region_from}" must be a field of the type `country`. Declare it so.'
            yield Problem((*path, "region_from"), message)
    if rule.region:
        from phonenumbers import SUPPORTED_REGIONS  # Slow to load, and seldom needed.

        yield from check_choice((*path, "region"), "region", rule.region, sorted(SUPPORTED_REGIONS))
    valid = rule.valid or Valid()
    try:
        full_matcher(valid.pattern or "")
    except DangerousPatternError as error:
        yield Problem((*path, "valid"), str(error))
    except (re.error, OverflowError, RecursionError) as error:
        yield Problem((*path, "valid"), f"the pattern is no regular expression: {error}.")
    spec = field_spec(settings, str(path[-1]), locales)
    bounds = tuple(bound for bound in (valid.min, valid.max) if bound is not None)
    for key, texts in (("valid", bounds + valid.values), ("synonyms", tuple(rule.synonyms))):
        for text, value in zip(texts, standard_values(spec, texts), strict=True):
            if value is None:
                yield Problem((*path, key), f'"{text}" is no value of type {rule.type}.')
    least, most = standard_values(spec, (valid.min or "", valid.max or ""))
    if least and most and spec.ordered(least) > spec.ordered(most):
        yield Problem((*path, "valid"), "`min` is over `max`, so no value is valid.")


def _check_pass(settings: Settings, path: Path, one: Pass) -> Problems:
    if path[-1] == FINAL_PASS:
        yield Problem(path, "this name is kept for the `final` section. Rename the pass.")
    for number, part in enumerate(one.window):
        yield from _check_window_part(settings, (*path, "window", number), part)
    keys = math.prod(key_part(part, frozenset()).max_keys_of_a_value for part in one.window)
    if keys > MAX_KEYS_OF_A_RECORD:
        yield Problem((*path, "window"), f"this window can give one record {too_many_keys(keys)}")
    yield from _check_rule_names(settings, path, one.rules or ())


def _check_window_part(settings: Settings, path: Path, part: WindowPart) -> Problems:
    if (part.field is None) == (part.expression is None) or (part.part and not part.field):
        yield Problem(
            path, "a window part takes either a `field`, with its `part`, or SQL in `from`."
        )
    elif part.field is not None:
        yield from check_reference(settings, path, part.field, part.part)
    yield from check_choice((*path, "chars"), "choice of characters", part.chars, CHARACTERS)
    if part.code:
        yield from check_choice((*path, "code"), "phonetic code", part.code, CODES)
    field = settings.fields.get(part.field or "")
    if part.within and not (field and field.type == "coordinates" and len(part.given) == 2):
        yield Problem((*path, "within"), "`within` takes a `coordinates` field, and no other key.")
    if part.take == 0:
        yield Problem((*path, "take"), "`take` is how many first characters, or last if negative.")


def _check_rule_names(settings: Settings, path: Path, names: tuple[str, ...]) -> Problems:
    for number, name in enumerate(names):
        yield from check_choice((*path, "rules", number), "rule", name, settings.rules)


def _check_clustering(settings: Settings) -> Problems:
    clustering, path = settings.clustering, ("clustering", "rule")
    if clustering.method == "components":
        return
    name = clustering.rule or next(iter(settings.rules))
    if clustering.rule is None and len(settings.rules) > 1:
        yield Problem(
            path, f"{clustering.method} clustering needs `rule`, as the policy has several."
        )
    elif name not in settings.rules:
        yield from check_choice(path, "rule", name, settings.rules)
    elif all(threshold.action != "merge" for threshold in settings.rules[name].thresholds):
        yield Problem(
            path, f'{clustering.method} clustering needs a `merge` threshold in rule "{name}".'
        )
    elif any(compare.required for compare in settings.rules[name].compare):
        yield Problem(
            path, f'{clustering.method} clustering cannot honour `required` in rule "{name}".'
        )

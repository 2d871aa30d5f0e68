"""Whether a policy's `golden` section can work."""

from matching.golden.methods import METHODS
from matching.policy import golden
from matching.policy.checks import Problems, check_choice
from matching.policy.document import Path, Problem
from matching.policy.golden_model import CRITERIA, ColumnRule
from matching.policy.model import Settings
from matching.policy.resources import Resources
from matching.policy.rule_checks import check_choice_or_function

_METHODS_OF_KEYS = {
    "separator": ("join",),
    "distinct": ("join", "join_with_spaces", "stack"),
    "into": ("stack",),
    "judge_by": ("join", "join_with_spaces", "stack", "most_frequent", "ranked"),
    "tidy": tuple(method for method in METHODS if method not in golden.NUMERIC_METHODS),
} | dict.fromkeys(golden.RANKED_KEYS, ("ranked",))
_MAY_BE_NUMBERS = ("integer", "decimal", "identifier", "text")


def check_golden(settings: Settings, resources: Resources) -> Problems:
    section = settings.golden
    for criterion, path in golden.criteria(settings):
        if len(criterion.given) != 1:
            yield Problem(path, "each criterion of `pick` is an item of its own.")
        if criterion.by:
            yield from check_choice(path, "criterion", criterion.by, CRITERIA)
        if criterion.by in ("latest", "earliest") and not settings.record.updated_at:
            yield Problem(path, f"`{criterion.by}` needs `updated_at` under `record`.")
    if section.default:
        yield from _check_default(settings, section.default)
    for name, own in section.strategies.items():
        path = ("golden", "strategies", name)
        yield from _check_settings(resources, path, own)
        if own.strategy:
            yield Problem(path, "a strategy cannot name another.")
    for name, own in section.columns.items():
        path = ("golden", "columns", name)
        yield from _check_settings(resources, path, own)
        yield from _check_column(settings, path, name, own)
        yield from _check_forms(settings, path, name, own)
    yield from _check_groups(settings)
    for number, name in enumerate(section.keep):
        if any(golden.same_name(name, other) for other in section.keep[:number]):
            yield Problem(("golden", "keep"), f'"{name}" is listed twice.')


def _check_default(settings: Settings, name: str) -> Problems:
    path = ("golden", "default")
    yield from check_choice(path, "strategy", name, settings.golden.strategies)
    rule = golden.column_rule(settings, ColumnRule())
    if rule.expression or rule.method in (*golden.NUMERIC_METHODS, "stack"):
        yield Problem(
            path,
            "the default strategy serves every column, so it cannot add, average, stack or "
            "have `from`.",
        )
    for name, field in settings.fields.items():
        if rule.tidy and golden.field_reading(settings, field.column or name) == name:
            yield from _check_region(settings, path, name)


def _check_settings(resources: Resources, path: Path, own: ColumnRule) -> Problems:
    if own.method:
        yield from check_choice_or_function(
            resources, (*path, "method"), "method", own.method, METHODS
        )
    if own.highest and own.lowest:
        yield Problem(path, "set `highest` or `lowest`, not both.")


def _check_column(settings: Settings, path: Path, name: str, own: ColumnRule) -> Problems:
    if own.strategy:
        yield from check_choice(
            (*path, "strategy"), "strategy", own.strategy, settings.golden.strategies
        )
    rule = golden.column_rule(settings, own)
    for key in own.given:
        if rule.method in METHODS and rule.method not in _METHODS_OF_KEYS.get(key, METHODS):
            yield Problem((*path, key), f"`{key}` does not apply to the method {rule.method}.")
    if rule.restrictive and not golden.takes_one_value(rule):
        yield Problem(path, "`restrictive` needs a method that takes one record's value.")
    if rule.method == "stack" and not rule.into:
        yield Problem(path, "`stack` needs `into`: the columns to fill.")
    others = [other for other in settings.golden.columns if other != name]
    for number, target in enumerate(rule.into):
        if any(golden.same_name(target, other) for other in (*others, *rule.into[:number])):
            yield Problem((*path, "into"), f'"{target}" is filled twice.')
    field = golden.field_reading(
        settings, golden.bare_column(rule.expression or golden.quoted(name))
    )
    kind = settings.fields[field].type if field else "decimal"
    if rule.method in golden.NUMERIC_METHODS and kind not in _MAY_BE_NUMBERS:
        yield Problem(
            path, f'`{rule.method}` needs numbers, but field "{field}" is of type {kind}.'
        )


def _check_forms(settings: Settings, path: Path, name: str, own: ColumnRule) -> Problems:
    """Tidy forms and standard values are a field's, so the rule has to read a field's column."""
    rule = golden.column_rule(settings, own)
    read = rule.expression or golden.quoted(name)
    field = golden.field_reading(settings, golden.bare_column(read))
    if field and rule.tidy:
        yield from _check_region(settings, path, field)
    for key, is_set in (("tidy", own.tidy), ("judge_by", own.judge_by == "standard")):
        if is_set and not field:
            yield Problem(
                (*path, key),
                f"`{key}` needs a field of one value that reads this column. "
                "Add one under `fields`; no rule has to compare it.",
            )


def _check_region(settings: Settings, path: Path, field: str) -> Problems:
    rule = settings.fields[field]
    if rule.type == "phone" and not (rule.region or rule.region_from):
        yield Problem(
            path,
            "a tidy phone number starts with its country code. "
            f'Set `region` or `region_from` on "{field}".',
        )


def _check_groups(settings: Settings) -> Problems:
    section = settings.golden
    grouped: list[str] = []
    rules = section.columns.items()
    ruled = [name for name, own in rules if own.given != ["tidy"]]
    ruled += [name for _, own in rules for name in golden.column_rule(settings, own).into]
    for group, own in section.groups.items():
        path = ("golden", "groups", group, "columns")
        for name in (*own.columns, *own.if_present):
            if any(golden.same_name(name, other) for other in grouped):
                yield Problem(path, f'"{name}" is in a group already.')
            if any(golden.same_name(name, other) for other in ruled):
                yield Problem(
                    path,
                    f'"{name}" comes with its group, so under `columns` it can only be `tidy`.',
                )
            grouped.append(name)

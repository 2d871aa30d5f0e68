"""Whether a policy's `golden` section can work."""

from matching.policy import golden
from matching.policy.checks import Problems, check_choice
from matching.policy.document import Path, Problem
from matching.policy.model import CRITERIA, METHODS, ColumnRule, Settings
from matching.policy.resources import Resources
from matching.policy.rule_checks import check_choice_or_function

_METHODS_OF_KEYS = {
    "separator": ("join",),
    "distinct": ("join", "join_with_spaces", "stack"),
    "into": ("stack",),
} | dict.fromkeys(golden.RANKED_KEYS, ("ranked",))


def check_golden(settings: Settings, resources: Resources) -> Problems:
    section = settings.golden
    for number, criterion in enumerate(section.pick):
        path: Path = ("golden", "pick", number)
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
    if rule.method in golden.NUMERIC_METHODS and kind not in ("integer", "decimal"):
        yield Problem(
            path, f'`{rule.method}` needs numbers, but field "{field}" is of type {kind}.'
        )

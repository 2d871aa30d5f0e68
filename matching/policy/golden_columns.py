"""Which columns a golden record has, and the rule that fills each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from matching.policy.golden import SOURCE_NAMES, column_rule, same_name, takes_one_value
from matching.policy.golden_model import ColumnRule
from matching.policy.model import Settings

OF_THE_SURVIVOR = "pick"


@dataclass(frozen=True)
class Origin:
    """The rule that fills a golden column, the column that it is written for, and its label.

    `place` counts the columns of a `stack`. `group` has the columns that survive with this one.
    With `names_source`, the value is the source of the record that the rule chooses.
    With `is_default`, the policy does not name the column, and one record gives its value.
    """

    name: str
    rule: ColumnRule
    label: str
    place: int = 0
    group: tuple[str, ...] = ()
    names_source: bool = False
    is_default: bool = False


def origins(settings: Settings, inputs: Sequence[str], has_sources: bool) -> dict[str, Origin]:
    """By golden column, in order. `has_sources` says that some record has a named source."""
    section = settings.golden
    found = {name: Origin(name, ColumnRule(method="first"), OF_THE_SURVIVOR) for name in inputs}
    for name in data_columns(settings, inputs):
        if section.default:
            found[name] = Origin(name, column_rule(settings, ColumnRule()), section.default)
        found[name] = replace(found[name], is_default=takes_one_value(found[name].rule))
    for name, own in section.columns.items():
        rule = column_rule(settings, own)
        label = own.strategy or rule.method or ""
        for place, target in enumerate(rule.into if rule.method == "stack" else [name]):
            found[spelling(target, inputs) or target] = Origin(name, rule, label, place)
    for label, group in section.groups.items():
        listed = (*group.columns, *group.if_present)
        together = tuple(filter(None, (spelling(name, inputs) for name in listed)))
        for name in together:
            tidy = any(own.tidy and same_name(name, key) for key, own in section.columns.items())
            rule = ColumnRule(method="first_non_empty", pick=group.pick, tidy=tidy)
            found[name] = Origin(name, rule, label, group=together)
    return _kept(settings, found, inputs, has_sources)


def data_columns(settings: Settings, inputs: Sequence[str]) -> list[str]:
    """The user's columns, less those that only name or date a record."""
    record = settings.record
    naming = {spelling(name, inputs) for name in (record.id, record.source, record.updated_at)}
    return [name for name in inputs if name not in naming]


def source_column(settings: Settings, columns: Sequence[str]) -> str:
    """The golden column that says whose the record id is. `columns` has the others."""
    if own := spelling(settings.record.source, columns):
        return own
    name = SOURCE_NAMES[0]
    while spelling(name, columns):
        name = f"record_{name}"
    return name


def spelling(name: str | None, columns: Sequence[str]) -> str | None:
    return next((own for own in columns if name and same_name(own, name)), None)


def _kept(
    settings: Settings, found: dict[str, Origin], inputs: Sequence[str], has_sources: bool
) -> dict[str, Origin]:
    """The columns of `keep`. A record id brings its source, and both are of one record."""
    record_id = spelling(settings.record.id, inputs)
    assert record_id
    source = source_column(settings, list(found))
    wanted = []
    for name in settings.golden.keep or found:
        if own := spelling(name, list(found)) or (spelling(name, SOURCE_NAMES) and source):
            wanted.append(own)
    if record_id in wanted and source not in wanted and (has_sources or source in found):
        wanted.append(source)
    if source not in found or found[source].label == OF_THE_SURVIVOR:
        leader = found[record_id]
        if not (takes_one_value(leader.rule) or leader.rule.method == "stack"):
            leader = Origin(record_id, ColumnRule(method="first"), OF_THE_SURVIVOR)
        found = found | {source: replace(leader, names_source=True, is_default=False)}
    return {name: found[name] for name in wanted}

"""What the `golden` section means once strategies and defaults are applied."""

import re
from collections.abc import Iterator

from matching.fields.joins import read_join
from matching.policy.document import Path
from matching.policy.golden_model import ColumnRule, Criterion, TagChange
from matching.policy.model import Settings

NUMERIC_METHODS = ("add", "average")
RANKED_KEYS = ("max_values", "max_sources", "source_weights", "length_weight")
# What the golden column that says whose a record id is may be called, if the input has none.
SOURCE_NAMES = ("source", "record_source")
DEFAULT_TAGS = {
    "on_merge": "merged",
    "on_no_match": "unique",
    "on_archive": "archived",
    "on_notification": "review",
}


def column_rule(settings: Settings, own: ColumnRule) -> ColumnRule:
    """A column's own settings over those of its strategy, or of the default one."""
    golden = settings.golden
    base = golden.strategies.get(own.strategy or golden.default or "", ColumnRule())
    update = {key: getattr(own, key) for key in own.model_fields_set}
    if own.highest or own.lowest:
        update |= {"highest": own.highest, "lowest": own.lowest}
    rule = base.model_copy(update=update)
    implied = "ranked" if set(rule.given) & set(RANKED_KEYS) else "first_non_empty"
    return rule.model_copy(update={"method": rule.method or implied})


def takes_one_value(rule: ColumnRule) -> bool:
    is_plain = rule.method == "ranked" and rule.max_values == 1
    return is_plain or rule.method in ("first", "first_non_empty", "most_frequent")


def bare_column(expression: str) -> str | None:
    """The column's name, if an expression is nothing more."""
    found = re.fullmatch(r"\s*(?:([^\W\d]\w*)|`((?:[^`]|``)+)`)\s*", expression)
    return found and (found[1] or found[2].replace("``", "`"))


def quoted(column: str) -> str:
    return "`" + column.replace("`", "``") + "`"


def quoted_parts(dotted: str) -> str:
    return ".".join(map(quoted, dotted.split(".")))


def same_name(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()


def field_reading(settings: Settings, column: str | None, or_split: bool = False) -> str | None:
    """The first field that reads this column as it is."""
    for name, rule in settings.fields.items():
        plain = not (rule.of or rule.expression or (rule.split and not or_split))
        if column and plain and same_name(rule.column or name, column):
            return name
    return None


def field_joining(settings: Settings, column: str | None) -> str | None:
    """For a column that no field reads as it is, the first field that joins it with others."""
    if not column or field_reading(settings, column, or_split=True):
        return None
    for name, rule in settings.fields.items():
        join = read_join(rule.expression)
        if join and any(same_name(one, column) for one in join.columns):
            return name
    return None


def criteria(settings: Settings) -> Iterator[tuple[Criterion, Path]]:
    """Those of every `pick`, each with its place."""
    section = settings.golden
    picks: dict[Path, tuple[Criterion, ...]] = {("golden",): section.pick}
    for key in ("strategies", "columns", "groups"):
        picks |= {("golden", key, name): one.pick for name, one in getattr(section, key).items()}
    for path, pick in picks.items():
        yield from ((one, (*path, "pick", number)) for number, one in enumerate(pick))


def readings(settings: Settings) -> Iterator[tuple[Path, str | None, str | None]]:
    """What the section reads of the input, but for its orders: a place, and a column or SQL."""
    section, made = settings.golden, ["match_key", *SOURCE_NAMES]
    for name, own in section.columns.items():
        rule = column_rule(settings, own)
        made += rule.into or [name]
        yield ("golden", "columns", name), None if rule.expression else name, rule.expression
    for name, group in section.groups.items():
        yield from ((("golden", "groups", name), column, None) for column in group.columns)
    for criterion, path in criteria(settings):
        if column := criterion.longest or criterion.has or criterion.most_frequent:
            yield path, column, None
    for name in section.keep:
        if not any(same_name(name, other) for other in made):
            yield ("golden", "keep"), name, None


def typed_expressions(settings: Settings) -> Iterator[tuple[str, str, Path]]:
    """Each expression that orders or adds values: its type, its SQL and where it stands."""
    for criterion, path in criteria(settings):
        if expression := criterion.highest or criterion.lowest:
            yield "sortable", expression, path
    rules = {("golden", "columns", name): own for name, own in settings.golden.columns.items()}
    if settings.golden.default:
        rules["golden", "strategies", settings.golden.default] = ColumnRule()
    for path, own in rules.items():
        rule = column_rule(settings, own)
        if expression := rule.highest or rule.lowest:
            yield "sortable", expression, path
        if rule.method in NUMERIC_METHODS and path[1] == "columns":
            yield "decimal", rule.expression or quoted(path[2]), path


def tags_of(settings: Settings, event: str) -> list[str]:
    change: TagChange = getattr(settings.golden.tags, event)
    base = (DEFAULT_TAGS[event],) if change.replace is None else change.replace
    return [tag for tag in dict.fromkeys((*base, *change.add)) if tag not in change.remove]

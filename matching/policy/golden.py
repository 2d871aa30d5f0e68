"""What the `golden` section means once strategies and defaults are applied."""

import re
from collections.abc import Iterator

from matching.policy.document import Path
from matching.policy.model import METHODS, ColumnRule, Settings, TagChange

NUMERIC_METHODS = ("add", "average")
RANKED_KEYS = ("max_values", "max_sources", "source_weights", "length_weight")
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


def can_fail(settings: Settings) -> bool:
    """Whether some value could make a golden column fail: in SQL, a sum or a user's function."""
    default = [ColumnRule()] if settings.golden.default else []
    rules = (column_rule(settings, own) for own in (*settings.golden.columns.values(), *default))
    return any(
        rule.method in NUMERIC_METHODS
        or rule.method not in METHODS
        or (rule.expression and not bare_column(rule.expression))
        for rule in rules
    )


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


def field_reading(settings: Settings, column: str | None) -> str | None:
    """The first field that reads this column as it is."""
    for name, rule in settings.fields.items():
        plain = not (rule.of or rule.expression or rule.split)
        if column and plain and same_name(rule.column or name, column):
            return name
    return None


def typed_expressions(settings: Settings) -> Iterator[tuple[str, str, Path]]:
    """Each expression that orders or adds values: its type, its SQL and where it stands."""
    for number, criterion in enumerate(settings.golden.pick):
        if expression := criterion.highest or criterion.lowest:
            yield "sortable", expression, ("golden", "pick", number)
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

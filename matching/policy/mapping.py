"""What the `sources` section means: how a source's own columns become the common ones.

`map_record` does it for one record in Python. `sources.mapping` does the same for frames.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from matching.columns import DEFAULT_SOURCE
from matching.errors import MatchlakeError
from matching.policy.golden import bare_column, criteria, readings
from matching.policy.model import CommonColumn, Settings, SourceRule

# A value of nothing else is blank.
WHITE_SPACE = " \t\r\n\u00a0\u3000"

# An input that lacks an id column of this name gets one, made of each row's values.
ROW_DIGEST = "row_digest"
COST_OF_ROW_DIGESTS = (
    "A row that changes then counts as deleted and added: it loses its stewards' decisions, and "
    "its match key unless its cluster has other records. With --changes, the old row stays too."
)
ROW_DIGEST_OFFER = (
    f"If the records have no ids, --id {ROW_DIGEST} names each by a digest of its values. "
    f"{COST_OF_ROW_DIGESTS}"
)

_SQL_TEXT = re.compile(r"'(?:[^'\\]|\\.)*'")
_SQL_NAME = re.compile(r"`((?:[^`]|``)+)`|\b([^\W\d]\w*)\b(?!\s*\()")
_SQL_LIST = re.compile(r"\s*array\s*\((.*)\)\s*", re.IGNORECASE | re.DOTALL)


def name_key(name: str) -> str:
    """Equal for two spellings of one column's name."""
    return name.strip().casefold()


def id_column(settings: Settings, source: str) -> str:
    return settings.sources.get(source, SourceRule()).id or settings.record.id


def deletion_column(settings: Settings, source: str) -> str | None:
    return settings.sources.get(source, SourceRule()).deleted or settings.record.deleted


def recipes(settings: Settings, source: str) -> dict[str, CommonColumn]:
    """How a source makes each common column that it maps, its update time among them."""
    own = settings.sources.get(source, SourceRule())
    if own.updated_at and settings.record.updated_at:
        return {**own.columns, settings.record.updated_at: CommonColumn(join=(own.updated_at,))}
    return dict(own.columns)


def common_names(settings: Settings) -> list[str]:
    """The columns that some source maps, in the policy's order and spelled as first seen."""
    names: dict[str, str] = {}
    for source in settings.sources:
        for name in recipes(settings, source):
            names.setdefault(name_key(name), name)
    return list(names.values())


def mapping_text(settings: Settings) -> str:
    """Changes when stored records have to be mapped again."""
    return repr(
        [(name, recipes(settings, name), one.order) for name, one in settings.sources.items()]
    )


def renamed_by(settings: Settings, source: str) -> set[str]:
    """Own columns that mean something else than the common column of the same name.

    With `company: name`, this source's `name` holds no person's name, whatever the others' does.
    """
    own = settings.sources.get(source, SourceRule()).columns.values()
    whole = {name_key(recipe.join[0]) for recipe in own if len(recipe.join) == 1}
    return whole & set(map(name_key, common_names(settings)))


def replaced_columns(settings: Settings) -> set[str]:
    """Own columns that a common one stands for. Those that the policy reads itself are kept."""
    used = [source.id for source in settings.sources.values() if source.id]
    for source in settings.sources:
        used += [name for one in recipes(settings, source).values() for name in columns_of(one)]
    kept = [*common_names(settings), *columns_read(settings)]
    return set(map(name_key, used)) - set(map(name_key, kept))


def unmapped_columns(
    settings: Settings, source: str | None, own: Iterable[str], wanted: Collection[str]
) -> list[str]:
    """The wanted columns that an input does not give, where that may be an oversight.

    A listed source is known to have columns of its own, so there only a near miss counts.
    """
    listed = [
        name
        for name in settings.sources
        if settings.record.source or name == (source or DEFAULT_SOURCE)
    ]
    given = {name_key(name) for name in own}
    given |= {name_key(name) for one in listed for name in recipes(settings, one)}
    lacking = [name for name in wanted if name_key(name) not in given]
    spare = given - replaced_columns(settings) - set(map(name_key, wanted))
    return [
        name for name in lacking if not listed or get_close_matches(name_key(name), spare, 1, 0.75)
    ]


def columns_of(recipe: CommonColumn) -> list[str]:
    return names_in_sql(recipe.expression) if recipe.expression else list(recipe.join)


def listed_columns(recipe: CommonColumn) -> list[str] | None:
    """The columns of `array(a, b)`, the one piece of SQL that needs no engine."""
    found = _SQL_LIST.fullmatch(recipe.expression or "")
    names = [bare_column(part) for part in found[1].split(",")] if found else [None]
    return None if None in names else list(filter(None, names))


def columns_named(settings: Settings) -> Iterator[str]:
    """The columns that fields and golden records read as they are, without SQL."""
    fields = settings.fields.items()
    yield from (one.column or name for name, one in fields if not (one.of or one.expression))
    yield from (name for _, name, _ in readings(settings) if name)


def columns_read(settings: Settings) -> Iterator[str]:
    """Every name by which the rest of the policy may read a column, and some that are none."""
    record, golden = settings.record, settings.golden
    yield from filter(None, (record.id, record.source, record.updated_at))
    yield from columns_named(settings)
    merges = [*golden.columns.values(), *golden.strategies.values()]
    sql = [one.expression for one in settings.fields.values()]
    sql += [part.expression for one in settings.passes.values() for part in one.window]
    sql += [one.expression for one in merges]
    sql += [one.highest or one.lowest for one in merges]
    sql += [one.highest or one.lowest for one, _ in criteria(settings)]
    yield from (name for expression in sql if expression for name in names_in_sql(expression))


def names_in_sql(expression: str) -> list[str]:
    """The words that may be columns. Keywords are among them."""
    found = _SQL_NAME.findall(_SQL_TEXT.sub("", expression))
    return [plain or quoted.replace("``", "`") for quoted, plain in found]


def map_record(
    settings: Settings,
    source: str,
    record: Mapping[str, str | None],
    wanted: Collection[str] | None = None,
) -> dict[str, Any]:
    """One record's own columns of text, with the common ones over them. What it lacks is blank.

    With `wanted`, only the common columns of those name keys are made.
    """
    own = {name_key(name): value for name, value in record.items()}

    def filled(names: list[str]) -> list[str]:
        if many := [name for name in names if not isinstance(own.get(name_key(name)), str | None)]:
            raise MatchlakeError(
                f'"{many[0]}" must be one value, as its source joins it to others.'
            )
        values = ((own.get(name_key(name)) or "").strip(WHITE_SPACE) for name in names)
        return list(filter(None, values))

    def value(name: str, recipe: CommonColumn) -> Any:
        if listed := listed_columns(recipe):
            return filled(listed) or None
        if recipe.expression:
            raise MatchlakeError(
                f'Source "{source}" makes "{name}" by SQL, which needs an engine. '
                "Give the record in the common columns, without its source."
            )
        if len(recipe.join) == 1:
            return own.get(name_key(recipe.join[0]))
        return recipe.separator.join(filled(list(recipe.join))) or None

    made = {
        name: value(name, recipe)
        for name, recipe in recipes(settings, source).items()
        if wanted is None or name_key(name) in wanted
    }
    gone = renamed_by(settings, source) | set(map(name_key, made))
    return {name: value for name, value in record.items() if name_key(name) not in gone} | made

"""Frames of the sources' own columns as frames of the common ones, and back.

A mapped frame carries each row as it came, in hidden columns. So `pass_through` can give it, and
a changed mapping needs no input.
"""

from collections.abc import Iterator

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import OWN_PREFIX, PREFIX, own_column, own_name
from matching.engine.sql import (
    as_text,
    column,
    find_column,
    id_of,
    null,
    source_of,
    type_of,
    user_columns,
    why_unusable,
)
from matching.errors import suggest
from matching.policy import mapping
from matching.policy.document import Path, Problem
from matching.policy.loading import Policy
from matching.policy.mapping import WHITE_SPACE, name_key
from matching.policy.model import CommonColumn, Settings
from matching.sources.alignment import common_type, convert


def mapped(policy: Policy, records: DataFrame) -> DataFrame:
    """In: own columns and the record key. Out: the common columns in place of those they stand for.

    Matchlake's own columns stay, and the rows as they came are added to them.
    """
    settings = policy.settings
    if not settings.sources:
        return records
    sources = [
        source
        for source in settings.sources
        if check_source(policy, source, records, "its records")
    ]
    common = _common_columns(settings, records, sources)
    if any(source.id for source in settings.sources.values()):
        common = {settings.record.id: id_of(), **common}
    if len(sources) < len(settings.sources):
        common |= dict.fromkeys(_still_to_come(settings, [*common, *records.columns]), null())
    gone = mapping.replaced_columns(settings) | set(map(name_key, common))
    own = user_columns(records)
    return records.select(
        *(value.alias(name) for name, value in common.items()),
        *(column(name) for name in own if name_key(name) not in gone),
        *(column(name).alias(own_column(name)) for name in own),
        *(name for name in records.columns if name.startswith(PREFIX)),
    )


def as_they_came(records: DataFrame) -> DataFrame:
    """Undoes `mapped`, whichever policy that was by."""
    if not (hidden := hidden_columns(records)):
        return records
    ours = (name for name in records.columns if name.startswith(PREFIX) and name not in hidden)
    return records.select(*(F.col(name).alias(own_name(name)) for name in hidden), *ours)


def hidden_columns(records: DataFrame) -> list[str]:
    return [name for name in records.columns if name.startswith(OWN_PREFIX)]


def check_source(policy: Policy, source: str, rows: DataFrame, label: str) -> bool:
    """Whether these columns serve a source's mapping. If not, any row of that source is refused.

    `label` names the rows in the message.
    """
    settings = policy.settings
    check = _lacking_columns if source in settings.sources else _lacking_mapping
    problems = list(check(settings, source, rows, label)) if settings.sources else []
    if problems and not rows.where(source_of() == source).isEmpty():
        raise policy.refuse(problems)
    return not problems


def with_missing_columns(settings: Settings, source: str, rows: DataFrame) -> DataFrame:
    """Adds, as blank, the columns that a mapping names and these rows lack."""
    recipes = mapping.recipes(settings, source).values()
    named = {name for one in recipes for name in mapping.listed_columns(one) or one.join}
    missing = {name for name in named if not find_column(rows, name)}
    if not missing:
        return rows
    data = named - {settings.sources[source].updated_at}
    if data and data <= missing:  # These are not that source's rows.
        return rows
    return rows.withColumns({name: F.lit(None) for name in sorted(missing)})


def unlisted_source_hint(settings: Settings, source: str) -> str:
    return (
        f'It is read as the source "{source}", which `sources` does not list. Add that, or name '
        f"the input as NAME=FILE. {suggest(source, settings.sources)}"
    )


def check_nothing_is_lost(policy: Policy, before: DataFrame, after: DataFrame) -> None:
    """In: the same stored records, by the last mapping and by this one.

    A mapping that follows a renamed column would blank the records that came under its old name.
    """
    settings = policy.settings
    cells = [
        (source, name)
        for source in settings.sources
        for name in mapping.recipes(settings, source)
        if find_column(before, name)
    ]
    if not cells:
        return

    def filled(records: DataFrame) -> tuple[int, ...]:
        counts = (
            F.count(F.when(source_of() == source, column(str(find_column(records, name)))))
            for source, name in cells
        )
        named = (count.alias(f"count_{number}") for number, count in enumerate(counts))
        return tuple(records.agg(*named).collect()[0])

    problems = [
        Problem(
            _place(settings, source, name),
            f'"{name}" would become blank in all {had:,} stored records that have it. If a column '
            "was renamed, give the whole source in a run without --changes.",
        )
        for (source, name), had, has in zip(cells, filled(before), filled(after), strict=True)
        if had and not has
    ]
    if problems:
        raise policy.refuse(problems)


def _still_to_come(settings: Settings, present: list[str]) -> list[str]:
    """Columns that the policy reads, and that a source which is not here yet may bring."""
    read = [*mapping.columns_named(settings), *filter(None, [settings.record.updated_at])]
    known = set(map(name_key, present))
    return list({name_key(name): name for name in read if name_key(name) not in known}.values())


def _place(settings: Settings, source: str, name: str) -> Path:
    is_listed = name in settings.sources[source].columns
    return ("sources", source, "columns", name) if is_listed else ("sources", source, "updated_at")


def _lacking_columns(
    settings: Settings, source: str, rows: DataFrame, label: str
) -> Iterator[Problem]:
    headers = user_columns(rows)
    own = rows.select(*map(column, headers))
    for name, recipe in mapping.recipes(settings, source).items():
        path, names = _place(settings, source, name), mapping.listed_columns(recipe) or recipe.join
        if not names and (reason := why_unusable(own, str(recipe.expression))):
            yield Problem(path, f'the SQL "{recipe.expression}" fails on {label}: {reason}')
        for lacking in (one for one in names if not find_column(rows, one)):
            hint = suggest(lacking, headers)
            yield Problem(path, f'there is no column "{lacking}" in {label}. {hint}')


def _lacking_mapping(
    settings: Settings, source: str, rows: DataFrame, label: str
) -> Iterator[Problem]:
    """A source that is not listed has to bring the common columns, or it could match nothing."""
    naming = (settings.record.id, settings.record.source, settings.record.updated_at)
    read = [name for name in mapping.columns_read(settings) if name not in naming]
    if not any(find_column(rows, name) for name in read):
        hint = unlisted_source_hint(settings, source)
        yield Problem(("sources",), f"{label} has no column that a field reads. {hint}")


def _common_columns(
    settings: Settings, records: DataFrame, sources: list[str]
) -> dict[str, Column]:
    """Each source's recipe. A source with none gives its own column of that name, if it has one."""
    names = {name_key(name): name for name in mapping.common_names(settings)}
    values: dict[tuple[str, str | None], Column] = {
        (name_key(name), source): _made(records, recipe)
        for source in sources
        for name, recipe in mapping.recipes(settings, source).items()
    }
    own = (name for name in user_columns(records) if name_key(name) in names)
    values |= {(name_key(name), None): column(name) for name in own}
    numbered = records.select(*(one.alias(f"value_{n}") for n, one in enumerate(values.values())))
    kinds = dict(zip(values, (field.dataType for field in numbered.schema), strict=True))
    common = {}
    for key, name in names.items():
        target = common_type([kind for (of, _), kind in kinds.items() if of == key])
        typed = {
            source: convert(value, kinds[of, source], target)
            for (of, source), value in values.items()
            if of == key
        }
        common[name] = typed.get(None, null(target))
        for source in sources:
            if source in typed or key in mapping.renamed_by(settings, source):
                value = typed.get(source, null(target))
                common[name] = F.when(source_of() == source, value).otherwise(common[name])
    return common


def _made(records: DataFrame, recipe: CommonColumn) -> Column:
    if listed := mapping.listed_columns(recipe):
        return _without_blanks(F.array(*(_text(records, name) for name in listed)))
    if recipe.expression:
        value = F.expr(recipe.expression)
        return _without_blanks(value) if isinstance(type_of(records, value), T.ArrayType) else value
    if len(recipe.join) == 1:
        return column(str(find_column(records, recipe.join[0])))
    joined = F.concat_ws(recipe.separator, *(_text(records, name) for name in recipe.join))
    return F.when(joined != "", joined)


def _text(records: DataFrame, name: str) -> Column:
    """Trimmed, and null if blank."""
    own = str(find_column(records, name))
    text = F.btrim(as_text(column(own), records.schema[own].dataType), F.lit(WHITE_SPACE))
    return F.when(text != "", text)


def _without_blanks(values: Column) -> Column:
    filled = F.array_compact(values)
    return F.when(F.size(filled) > 0, filled)

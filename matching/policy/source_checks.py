"""Whether the `sources` section can work, as far as can be told without the data."""

from matching.columns import PREFIX
from matching.policy.checks import Problems
from matching.policy.document import Path, Problem
from matching.policy.mapping import name_key
from matching.policy.model import CommonColumn, Settings, SourceRule


def check_sources(settings: Settings) -> Problems:
    for name, source in settings.sources.items():
        path: Path = ("sources", name)
        if source.order and not (source.updated_at or settings.record.updated_at):
            yield Problem((*path, "order"), "`order` is for the dates of `updated_at`. Set that.")
        yield from _check_names(settings, path, source)
        for common, recipe in source.columns.items():
            yield from _check_recipe((*path, "columns", common), recipe)


def _check_names(settings: Settings, path: Path, source: SourceRule) -> Problems:
    record = settings.record
    taken = {name_key(record.id): "the record's id. Set the source's `id`."}
    if record.source:
        taken[name_key(record.source)] = "the column of `record.source`. Choose another name."
    if record.updated_at and source.updated_at:
        taken[name_key(record.updated_at)] = "made by the source's `updated_at`. Keep one."
    for name in source.columns:
        place = (*path, "columns", name)
        if name_key(name).startswith(PREFIX):
            yield Problem(place, f"names that start with {PREFIX} are Matchlake's own.")
        if name_key(name) in taken:
            yield Problem(place, f'"{name}" is {taken[name_key(name)]}')
        taken[name_key(name)] = "mapped twice: case does not count in a name. Keep one."


def _check_recipe(path: Path, recipe: CommonColumn) -> Problems:
    if bool(recipe.join) == bool(recipe.expression):
        yield Problem(
            path, f'"{path[-1]}" takes one column, a list of columns to join, or SQL in `from`.'
        )
    elif "separator" in recipe.given and len(recipe.join) < 2:
        yield Problem((*path, "separator"), "`separator` is for two or more columns in `join`.")

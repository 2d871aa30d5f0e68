"""What is read from each record: the declared fields, and those that the policy implies.

Implied fields have names that start with @: the update time, SQL window parts, and the
expressions by which golden values are ordered or added.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from matching.columns import value_column
from matching.fields.locales import Locales
from matching.fields.preparation import Preparation
from matching.fields.spec import MEASURED_TYPES, Field, Validity
from matching.fields.standardizers import FIELD_TYPES, NATIONAL_TYPES, ORIGINAL, WITH_COUNTRY
from matching.fields.window_keys import KeyPart
from matching.policy import comparisons, golden
from matching.policy.document import Path
from matching.policy.model import Compare, Guards, Reference, Settings, WindowPart

_SECOND_CONVENTION = {"dmy": True, "mdy": False, ",": True, ".": False, None: None}
# More than a family has, with its misspellings.
_USUAL_MAX_NAMES = dict.fromkeys(("email", "phone"), 6)
# The types of names, each with the part that a family shares; None is the whole.
FAMILY_PARTS: dict[str, tuple[str | None, ...]] = {
    "surname": (None,),
    "full_name": ("family", None),
    "name": ("family", None),
    "company": (None,),
}


@dataclass(frozen=True)
class Reader:
    """A field reads a column, or SQL. `path` is where the policy says so."""

    path: Path
    column: str | None = None
    expression: str | None = None


def field_spec(settings: Settings, name: str, locales: Locales = ()) -> Field:
    rule = settings.fields[name]
    valid = rule.valid
    return Field(
        name,
        rule.type,
        ignore=rule.ignore,
        synonyms=rule.synonyms,
        validity=Validity(valid.pattern, valid.min, valid.max, valid.values) if valid else None,
        split=rule.split,
        region=rule.region,
        second_convention=_SECOND_CONVENTION[rule.order or rule.decimal_mark],
        region_from=rule.region_from,
        past=rule.past,
        transliterate=rule.transliterate,
        umlauts=rule.umlauts,
        locales=locales,
    )


def compared_part(settings: Settings, compare: Compare) -> str | None:
    if compare.collation != "none":
        return ORIGINAL
    types = {settings.fields[name].type for name in (compare.field, compare.swap or compare.field)}
    return compare.part or (WITH_COUNTRY if types <= NATIONAL_TYPES else None)


def guarded(settings: Settings, guards: Guards) -> Iterator[Reference]:
    """What `no_conflict` lists, and the country of each number that may have one."""
    for one in guards.no_conflict:
        yield one
        if not one.part and settings.fields[one.field].type in NATIONAL_TYPES:
            yield Reference(field=one.field, part="country")


def time_field(settings: Settings) -> str | None:
    """The field that holds `record.updated_at`."""
    return settings.record.updated_at and f"@{settings.record.updated_at}"


def typed_field(settings: Settings, kind: str, expression: str) -> str:
    """The field that holds an expression's values in a form that orders or adds rightly."""
    column = golden.bare_column(expression)
    updated_at = settings.record.updated_at
    if kind == "sortable" and column and updated_at and golden.same_name(column, updated_at):
        return f"@{updated_at}"
    declared = golden.field_reading(settings, column)
    if declared and settings.fields[declared].type in MEASURED_TYPES:
        return declared
    return f"@{column or expression} ({'number' if kind == 'decimal' else 'order'})"


def plan_preparation(
    settings: Settings, list_fields: frozenset[str], locales: Locales
) -> tuple[dict[str, Reader], Preparation]:
    parts: dict[str, set[str]] = defaultdict(set)
    for name, part in _references(settings):
        parts[name] |= {part} if part else set()
    limits = _name_limits(settings)
    names = counted_names(settings) if limits else []
    for name, part in names:
        parts[name] |= {part} if part else set()
    readers, fields = {}, {}
    for name, rule in settings.fields.items():
        if not rule.of:
            column = None if rule.expression else rule.column or name
            readers[name] = Reader(("fields", name), column, rule.expression)
            spec = field_spec(settings, name, locales)
            fields[name] = replace(
                spec, parts=tuple(sorted(parts[name])), max_names=limits.get(name)
            )
    for spec, reader in _implied(settings):
        readers.setdefault(spec.name, reader)
        fields.setdefault(spec.name, spec)
    composites = {name: rule.of for name, rule in settings.fields.items() if rule.of}
    several = {
        name
        for name, rule in settings.fields.items()
        if rule.umlauts or FIELD_TYPES[rule.type].several
    }
    multivalued = list_fields | settings.split_fields | several
    windows = tuple(
        tuple(key_part(part, multivalued) for part in one.window)
        for one in settings.passes.values()
    )
    places = tuple(name for name in composites if settings.fields[name].type == "coordinates")
    columns = tuple(value_column(*name) for name in names)
    return readers, Preparation(tuple(fields.values()), composites, windows, places, columns)


def counted_names(settings: Settings) -> list[tuple[str, str | None]]:
    """The fields and parts whose names `max_names` counts. A record's first filled one counts.

    Those of most points go first, since a table of companies may also name a contact for each.
    """
    points: dict[str, float] = defaultdict(float)
    for compare in (one for rule in settings.rules.values() for one in rule.compare):
        for member in comparisons.per_member(compare):
            own = settings.fields.get(member.field)
            for name in (own and own.of) or [member.field]:
                points[name] = max(points[name], comparisons.most_points(member))
    return [
        (name, part)
        for name, rule in sorted(settings.fields.items(), key=lambda item: -points[item[0]])
        for part in FAMILY_PARTS.get(rule.type, ())
    ]


def _name_limits(settings: Settings) -> dict[str, int]:
    fields = settings.fields if counted_names(settings) else {}
    limits = {name: one.max_names or _USUAL_MAX_NAMES.get(one.type) for name, one in fields.items()}
    return {name: limit for name, limit in limits.items() if isinstance(limit, int)}


def key_part(part: WindowPart, multivalued: frozenset[str]) -> KeyPart:
    name = part.field or f"@{part.expression} (key)"
    return KeyPart(
        value_column(name, part.part),
        part.take,
        part.chars,
        part.repeats,
        part.code,
        each_token=part.each == "token",
        each_value=name in multivalued or part.each == "value",
        grams=part.grams,
        within=part.within,
    )


def _implied(settings: Settings) -> Iterator[tuple[Field, Reader]]:
    if name := time_field(settings):
        declared = golden.field_reading(settings, settings.record.updated_at)
        order = settings.record.order or (settings.fields[declared].order if declared else None)
        spec = Field(name, "moment", second_convention=_SECOND_CONVENTION[order])
        yield spec, Reader(("record", "updated_at"), settings.record.updated_at)
    for name, one in settings.passes.items():
        for number, part in enumerate(one.window):
            if part.expression:
                reader = Reader(("passes", name, "window", number), expression=part.expression)
                yield Field(f"@{part.expression} (key)", "text"), reader
    for kind, expression, path in golden.typed_expressions(settings):
        column = golden.bare_column(expression)
        reader = Reader(path, column, None if column else expression)
        yield Field(typed_field(settings, kind, expression), kind), reader


def _references(settings: Settings) -> Iterator[tuple[str, str | None]]:
    for rule in settings.rules.values():
        for compare in (member for one in rule.compare for member in comparisons.per_member(one)):
            part = compared_part(settings, compare)
            yield compare.field, part
            yield compare.swap or compare.field, compare.swap_part or part
        yield from ((field.field, field.part) for reduce in rule.reduce for field in reduce.fields)
    for one in settings.passes.values():
        yield from ((part.field, part.part) for part in one.window if part.field)
    for grouping in settings.groupings.values():
        yield from ((one.field, one.part) for one in grouping.any_member)
    for guards in settings.all_guards.values():
        yield from ((field.field, field.part) for field in guarded(settings, guards))

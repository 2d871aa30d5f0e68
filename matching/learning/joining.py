"""Columns that hold one thing between them, joined into one by SQL that `fields.joins` can run."""

import re
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from matching.learning.column_kinds import MEANINGS, Column
from matching.policy.golden import quoted

# A column is an alternative to others if this share of the records have only it.
_MIN_ALONE = 0.01
# A plain word might be one of SQL's own.
_PLAIN_IN_SQL = re.compile(r"[A-Za-z]+_\w+", re.ASCII)


def in_sql(name: str) -> str:
    return name if _PLAIN_IN_SQL.fullmatch(name) else quoted(name)


def with_joins(
    columns: Sequence[Column], table: pd.DataFrame, lists: frozenset[str]
) -> list[Column]:
    """Each joined column stands in place of its members, and has the name of the first."""
    meant: dict[str, list[Column]] = {}
    filled = {one.name: table[one.name].str.strip().fillna("") != "" for one in columns}
    for one in sorted(columns, key=lambda one: -filled[one.name].sum()):
        if one.meaning and one.name not in lists:
            meant.setdefault(one.meaning, []).append(one)
    joins = [*_name(meant, filled), *_address(meant, filled), *_contacts(meant), *_birth(meant)]
    instead = {member: join for join in joins for member in join.members}
    return list(dict.fromkeys(instead.get(one, one) for one in columns))


def _name(meant: Mapping[str, list[Column]], filled: Mapping[str, pd.Series]) -> Iterator[Column]:
    """The comma keeps a first name alone from being read as a surname."""
    ways: list[tuple[list[Column], str]] = []
    if "surname" in meant and "given_name" in meant:
        family, *given = parts = _first(meant, "surname", "given_name", "middle_name")
        turned = f"concat_ws(', ', coalesce({in_sql(family.name)}, ''), {_concat(' ', given)})"
        ways.append((parts, f"nullif(trim({turned}), ',')"))
    ways += [([one], _filled(one)) for one in meant.get("name", [])]
    # With a legal form, any name is read as an organisation's.
    firms = [([one], f"concat({_filled(one)}, ' Inc')") for one in meant.get("company", [])]
    return _first_filled("name", ways + firms if ways else [], filled)


def _address(
    meant: Mapping[str, list[Column]], filled: Mapping[str, pd.Series]
) -> Iterator[Column]:
    ways = [([one], _filled(one)) for one in meant.get("address", [])]
    if "street" in meant:
        line = _first(meant, "house_number", "street")
        rest = _first(meant, "unit", "city", "region", "postal_code")
        texts = [in_sql(one.name) for one in (line[-1], *rest)]
        texts[0] = _concat(" ", line) if line[1:] else texts[0]
        ways.append(([line[-1], *line[:-1], *rest], f"concat_ws(', ', {', '.join(texts)})"))
    return _first_filled("address", ways, filled)


def _contacts(meant: Mapping[str, list[Column]]) -> Iterator[Column]:
    """One record's home phone is often another's mobile."""
    for meaning in ("phone", "email"):
        if len(members := meant.get(meaning, [])) > 1:
            yield _joined(meaning, members, _concat("; ", members))


def _birth(meant: Mapping[str, list[Column]]) -> Iterator[Column]:
    parts = ("birth_year", "birth_month", "birth_day")
    if "birth_date" not in meant and len(members := _first(meant, *parts)) == len(parts):
        yield _joined("birth_date", members, _concat("-", members))


def _first_filled(
    meaning: str, ways: Sequence[tuple[list[Column], str]], filled: Mapping[str, pd.Series]
) -> Iterator[Column]:
    """Of ways to hold a thing, each with its columns and its SQL, those that some records need."""
    needed: list[tuple[list[Column], str]] = []
    covered = False
    for members, sql in ways:
        # A town alone is no address, but a given name alone is a name.
        telling = members if meaning == "name" else members[:1]
        own = pd.concat([filled[one.name] for one in telling], axis=1).any(axis=1)
        if (own > covered).mean() > _MIN_ALONE:
            needed.append((members, sql))
            covered = own | covered
    if len(needed) > 1:
        sql = f"coalesce({', '.join(sql for _, sql in needed)})"
        yield _joined(meaning, [one for members, _ in needed for one in members], sql)


def _joined(meaning: str, members: Sequence[Column], sql: str) -> Column:
    return Column(
        members[0].name, MEANINGS[meaning] or meaning, False, meaning, True, tuple(members), sql
    )


def _first(meant: Mapping[str, list[Column]], *meanings: str) -> list[Column]:
    return [meant[meaning][0] for meaning in meanings if meaning in meant]


def _filled(column: Column) -> str:
    return f"nullif({in_sql(column.name)}, '')"


def _concat(separator: str, columns: Sequence[Column]) -> str:
    return f"concat_ws('{separator}', {', '.join(in_sql(one.name) for one in columns)})"

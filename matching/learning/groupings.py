"""The `groupings` section of a learned policy: households of people, and groups of companies.

These rules are fixed, not learned. The data decide only which columns they read.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from matching.learning.columns import Survey
from matching.learning.golden_groups import address_parts
from matching.learning.golden_section import column_kinds
from matching.learning.joining import in_sql
from matching.learning.readings import Reading
from matching.learning.yaml_lines import comment, flow, list_item
from matching.policy.groupings import member_column
from matching.policy.model import Reference

# A flat share has fewer family names than a care home, and a group's seat fewer than an agent's.
_MAX_NAMES_OF_A_HOME, _MAX_NAMES_OF_A_SEAT = 5, 3
_MAX_PEOPLE_OF_A_HOUSE, _MAX_HOUSEHOLD, _MAX_SISTERS = 10, 25, 200
_SAME_TOWN = {"postal_code": {"exact": 0}, "city": {"edits 1": 0}}
_NEVER = -100
_MERGE, _NOTIFY = {"at": 10, "action": "merge"}, {"at": 6, "action": "notify"}
_HAS_NUMBER = {"field": "address", "part": "number", "required": True}
_SAME_ADDRESS = {"field": "address", "weight": 10}
_FAMILY_PARTS = {"surname": None, "full_name": "family", "name": "family"}
_ORDER = ("number", "street", "unit", "city", "region", "postal_code")
_PARENT = re.compile(r"parent|mutter|holding|moeder|matriz|capogruppo", re.IGNORECASE)
_MIN_PARENTS_FOUND = 0.5

Options = dict[str, Any]


@dataclass(frozen=True)
class _Address:
    """`reads` is a field's `column` or `from`. `street` is blank where there is no address.

    `town` has the part that tells one town from another, if most addresses have one.
    """

    reads: Options
    columns: list[str]
    street: str
    town: list[str]


@dataclass
class _Grouping:
    name: str
    note: str
    most: int
    any_member: list[Any] = field(default_factory=list)
    parent: Options | None = None
    fields: dict[str, Options] = field(default_factory=dict)
    rules: dict[str, tuple[str, list[Options], list[Options]]] = field(default_factory=dict)
    windows: dict[str, list[Any]] = field(default_factory=dict)
    limits: dict[str, int] = field(default_factory=dict)
    guards: Options = field(default_factory=dict)
    keep: list[str] = field(default_factory=list)

    def of_any_member(
        self, name: str, kind: str, reading: Reading, part: str | None = None
    ) -> None:
        own = reading.spec.name
        self.any_member.append({"field": own, "part": part} if part else own)
        column = member_column(Reference(field=own, part=part))
        self.fields[name] = {"type": kind, "column": None if column == name else column}

    def lines(self) -> Iterator[str]:
        yield from (*comment(self.note, "  "), f"  {self.name}:")
        for key in ("any_member", "parent"):
            yield from [f"    {key}: {flow(value)}"] if (value := getattr(self, key)) else []
        yield "    fields:"
        yield from (f"      {name}: {flow(options)}" for name, options in self.fields.items())
        yield "    rules:"
        for name, (note, compare, thresholds) in self.rules.items():
            yield from (f"      {name}:  # {note}", "        scoring: points", "        compare:")
            yield from (line for one in compare for line in list_item(one, " " * 10))
            yield f"        thresholds: {flow(thresholds)}"
        yield "    passes:"
        for name, window in self.windows.items():
            most = self.limits.get(name, self.most)
            one = {"window": window, "max_window": most, "oversized": "skip"}
            yield f"      {name}: {flow(one)}"
        yield from [f"    guards: {flow(self.guards)}"] if self.guards else []
        yield from [f"    golden: {flow({'keep': self.keep})}"] if self.keep else []


def grouping_lines(
    survey: Survey, readings: Sequence[Reading], table: pd.DataFrame, ids: pd.Series
) -> Iterator[str]:
    """`table` is a sample of the columns of data as text, and `ids` has its records' ids."""
    meant: dict[str | None, Reading] = {}
    for one in readings:
        meant.setdefault(one.column.meaning, one)
    address = _address(survey, meant, list(table))
    if meant.keys() & {"given_name", "name"}:
        found = _household(meant, address) if address or "phone" in meant else None
    else:
        found = _company_group(meant, address, _parent(table, ids)) if "company" in meant else None
    if found:
        yield from ("groupings:", *found.lines())


def _household(meant: Mapping[str | None, Reading], address: _Address | None) -> _Grouping:
    note = "Gives each person a household_key, by where they live now. Remove it if you need none."
    own = _Grouping("household", note, _MAX_HOUSEHOLD, guards={"max_size": _MAX_HOUSEHOLD})
    family = meant.get("surname") or meant.get("name")
    has_family = bool(family and family.spec.type in _FAMILY_PARTS and address)
    if family and has_family:
        own.of_any_member("family", "surname", family, _FAMILY_PARTS[family.spec.type])
    contacts = [name for name in ("phone", "email") if name in meant]
    for name in contacts:
        own.of_any_member(name, "identifier", meant[name])
    in_contact: list[Options] = [{"field": name, "weight": 10} for name in contacts]
    if address:
        _add_address(own, address, _MAX_NAMES_OF_A_HOME if has_family else None)
        hints = [{"field": name, "weight": 4} for name in ["family"] * has_family + contacts]
        own.rules["same_address"] = "as standardized", [_HAS_NUMBER, _SAME_ADDRESS], [_MERGE]
        alike = {"street": {"jaro_winkler 0.9": 6, "edits 1": 6}, "unit": {"exact": 0}}
        alike |= {name: _SAME_TOWN[name] for name in address.town}
        parts = [_part(name, levels=one | {"else": _NEVER}) for name, one in alike.items()]
        note = "a typing error, or a missing part, and something else in common"
        own.rules["similar_address"] = note, [_HAS_NUMBER, *parts, *hints], [_MERGE]
        number, town = _part("number"), [_part(one) for one in address.town]
        # In a block of flats, an address without its unit is not enough by itself.
        own.windows["house"] = [number, _part("street"), *town]
        own.limits["house"] = _MAX_PEOPLE_OF_A_HOUSE
        own.windows["flat"] = ["address", _part("unit")]
        own.windows |= {"family": [number, *town, "family"]} if has_family else {}
        own.guards["no_conflict"] = [_part(one) for one in ("number", "unit", "postal_code")]
    if address and contacts:
        own.fields["has_address"] = {"type": "identifier", "column": address.street}
        in_contact.append({"field": "has_address", "levels": {"exact": _NEVER, "else": _NEVER}})
    if contacts:
        note = "someone with no address lives with those who share a phone or a mailbox"
        own.rules["in_contact"] = note, in_contact, [_MERGE]
        own.windows |= {name: [name] for name in contacts}
    return own


def _company_group(
    meant: Mapping[str | None, Reading], address: _Address | None, parent: Options | None
) -> _Grouping:
    note = "Gives sister companies one company_group_key. Remove it if you need none."
    own = _Grouping("company_group", note, _MAX_SISTERS, parent=parent)
    own.of_any_member("company", "company", meant["company"], "name")
    stem = {"field": "company", "levels": {"subset": 6, "token_set 0.8": 6, "else": _NEVER}}
    near: list[Options] = []
    if address:
        _add_address(own, address, _MAX_NAMES_OF_A_SEAT)
        own.rules["same_seat"] = "but not an agent's", [_HAS_NUMBER, _SAME_ADDRESS], [_MERGE]
        own.windows["seat"] = ["address"]
        near = [_part("postal_code", weight=4)]
    if "account" in meant:
        own.of_any_member("account", "account", meant["account"])
        own.fields["account"]["max_names"] = _MAX_NAMES_OF_A_SEAT
        note = "but not a collection agency's"
        own.rules["same_account"] = note, [{"field": "account", "weight": 10}], [_MERGE]
        own.windows["account"] = ["account"]
    note = "strangers share names too, so at a distance a steward decides"
    own.rules["same_stem"] = note, [stem, *near], [_MERGE] * bool(near) + [_NOTIFY]
    own.windows["stem"] = [{"field": "company", "take": 8}]
    return own


def _part(name: str, **options: Any) -> Options:
    return {"field": "address", "part": name, **options}


def _add_address(own: _Grouping, address: _Address, max_names: int | None) -> None:
    own.fields["address"] = {"type": "address", **address.reads, "max_names": max_names}
    own.keep = address.columns


def _address(
    survey: Survey, meant: Mapping[str | None, Reading], texts: list[str]
) -> _Address | None:
    """All of its columns, even those that tell duplicates nothing, such as a rare unit."""
    reading = meant.get("address") or meant.get("street")
    if not reading or reading.is_list:
        return None
    street, is_whole = reading.column.name, reading.spec.type == "address"
    meanings = {one.meaning: one.name for one in reversed(survey.own_columns)}
    found = address_parts(column_kinds(survey), street)
    for part in () if is_whole else ("house_number", "unit", "city", "postal_code"):
        if part in meanings and part.removeprefix("house_") not in found.values():
            found.setdefault(meanings[part], part.removeprefix("house_"))
    if is_whole:
        town = [part for part in _SAME_TOWN if reading.filled(part) > reading.filled() / 2][:1]
    else:
        town = [part for part in _SAME_TOWN if part in meant][:1]
    # Beside a postal code a state says nothing, and a column of that name may be a status.
    parts = (part for part in _ORDER if not (part == "region" and "postal_code" in town))
    by_part = {part: [name for name in texts if found.get(name) == part] for part in parts}
    if reading.column.expression:
        return _Address({"from": reading.column.expression}, reading.column_names, street, town)
    line = [*(name for name in by_part.pop("number") if name != street), street]
    rest = [name for names in by_part.values() for name in names if name != street]
    reads: Options = {"column": None if street == "address" else street}
    if rest or line[1:]:
        start = _joined(" ", map(in_sql, line)) if line[1:] else in_sql(street)
        reads = {"from": _joined(", ", [start, *map(in_sql, rest)]) if rest else start}
    kept = dict.fromkeys([*line, *rest, *(name for name in texts if name in found)])
    return _Address(reads, list(kept), street, town)


def _joined(separator: str, pieces: Iterable[str]) -> str:
    return f"concat_ws('{separator}', {', '.join(pieces)})"


def _parent(table: pd.DataFrame, ids: pd.Series) -> Options | None:
    """A column that is called so, and whose values are mostly ids, or those of another column."""
    for name in filter(_PARENT.search, table):
        named = table[name].dropna().str.strip().drop_duplicates()
        others = {None: ids} | {one: table[one] for one in table if not _PARENT.search(one)}
        shares = {one: named.isin(own.str.strip()).mean() for one, own in others.items()}
        if len(named) and shares[best := max(shares, key=shares.__getitem__)] > _MIN_PARENTS_FOUND:
            return {"column": name, "refers_to": best}
    return None

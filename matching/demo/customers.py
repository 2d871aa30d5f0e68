"""Invented customers with known truth, entered as carelessly as real ones are."""

from collections.abc import Sequence
from string import ascii_lowercase, digits

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from matching.demo import words
from matching.demo.people import People, make_people, pick, repeated_groups

_RECORDS_PER_PERSON = [0.55, 0.25, 0.11, 0.05, 0.025, 0.015]
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def generate_customers(
    count: int, seed: int = 0, *, start: int = 0, population: int | None = None
) -> pd.DataFrame:
    """`count` shuffled records, all text, a blank being None; the same for the same arguments.

    Columns: record_id, first_name, last_name, street, city, zip, dob, phone, email, ssn,
    updated_at, and the truth: entity_id, household_id.

    For more than fits in memory, ask for chunks of one `population`, each with its own `start`.
    Chunks share no record id, person or household. Postal codes multiply with the population, so
    that windows stay small.
    """
    rng = np.random.default_rng([seed, start])
    person = rng.permutation(repeated_groups(rng, count, _RECORDS_PER_PERSON))
    people = make_people(rng, person.max(initial=-1) + 1, start, population or start + count)
    entry = _Entry(rng, count)
    updated = rng.integers(1_546_300_800, 1_767_225_600, count)  # 2019 to 2025
    columns = {
        "record_id": _join("C", _padded((start + np.arange(count) + 1) * 3**18 % 10**9, 9)),
        **_names(entry, people, person),
        **_address(entry, people, people.household[person]),
        "dob": _birthday(entry, people.born[person]),
        "phone": _phone(entry, people, person),
        "email": _email(entry, people, person),
        "ssn": _identifier(entry, people.ssn[person]),
        "updated_at": _text(pa.array(updated, pa.timestamp("s"))),
        "entity_id": _join("P", _text(start + person)),
        "household_id": _join("H", _text(start + people.household[person])),
    }
    return pa.table(columns).to_pandas(deduplicate_objects=False)


class _Entry:
    """What data entry does to a share of a column's values."""

    def __init__(self, rng: Generator, count: int) -> None:
        self.rng = rng
        self.count = count

    def chance(self, share: float) -> np.ndarray:
        return self.rng.random(self.count) < share

    def swap(self, values: pa.Array, share: float, others: pa.Array | str | None) -> pa.Array:
        return pc.if_else(self.chance(share), others, values)

    def omit(self, values: pa.Array, share: float, placeholders: Sequence[str] = ()) -> pa.Array:
        for placeholder in placeholders:
            values = self.swap(values, 0.005, placeholder)
        return self.swap(values, share, None)

    def recase(self, values: pa.Array) -> pa.Array:
        shouted = self.swap(values, 0.08, pc.utf8_upper(values))
        return self.swap(shouted, 0.03, pc.utf8_lower(values))

    def mistype(self, values: pa.Array, share: float, keys: str = ascii_lowercase) -> pa.Array:
        """One slip each. A number keeps its length and its first digit, as a form would insist."""
        chosen = self.chance(share)
        texts = values.filter(chosen).to_pylist()
        slips = self.rng.integers(0, [2 if keys == digits else 4, 1000, len(keys)], (len(texts), 3))
        typed = [
            _slip(text, kind, 1 + place % max(len(text) - 1, 1), keys[key])
            for text, (kind, place, key) in zip(texts, slips.tolist(), strict=True)
        ]
        return pc.replace_with_mask(values, pa.array(chosen), pa.array(typed, pa.string()))


def _slip(text: str, kind: int, at: int, key: str) -> str:
    before, hit, after = text[:at], text[at : at + 1], text[at + 1 :]
    return before + (key + after, after[:1] + hit + after[1:], after, hit + hit + after)[kind]


def _names(entry: _Entry, people: People, person: np.ndarray) -> dict[str, pa.Array]:
    first = entry.swap(people.first_name.take(person), 0.15, people.nickname.take(person))
    first = entry.mistype(entry.swap(first, 0.4, _unaccented(first)), 0.04)
    first = entry.swap(first, 0.01, pc.utf8_slice_codeunits(first, 0, 1))
    last = entry.swap(people.last_name.take(person), 0.06, people.former_name.take(person))
    last = entry.mistype(entry.swap(last, 0.4, _unaccented(last)), 0.05)
    last = pc.if_else(people.junior[person] & entry.chance(0.6), _join(last, " Jr"), last)
    return {
        "first_name": entry.omit(entry.recase(first), 0.01),
        "last_name": entry.omit(entry.recase(last), 0.003),
    }


def _address(entry: _Entry, people: People, household: np.ndarray) -> dict[str, pa.Array]:
    addresses = people.addresses
    at = 2 * household + entry.chance(0.07)
    kind, unit, code = addresses.kind[at], addresses.unit[at], addresses.postal_code[at]
    street = _join(
        _text(addresses.number[at]),
        entry.mistype(pick(words.STREETS, addresses.street[at]), 0.05),
        entry.swap(pick(words.STREET_KINDS, kind), 0.5, pick(words.SHORT_STREET_KINDS, kind)),
        separator=" ",
    )
    flat = _join(street, entry.swap(pa.repeat(" Apt ", entry.count), 0.3, " #"), _text(unit))
    street = pc.if_else((unit > 0) & entry.chance(0.85), flat, street)
    five = entry.mistype(_padded(code, 5), 0.015, digits)
    nine = _join(five, "-", _padded(addresses.number[at] * 37 % 9999 + 1, 4))
    city = entry.mistype(pick(words.CITIES, code // 20 * 131 % len(words.CITIES)), 0.03)
    return {
        "street": entry.omit(entry.recase(street), 0.02),
        "city": entry.omit(entry.recase(city), 0.02),
        "zip": entry.omit(entry.swap(five, 0.1, nine), 0.015),
    }


def _birthday(entry: _Entry, born: np.ndarray) -> pa.Array:
    slip = entry.rng.choice([-365, -30, -10, -1, 1, 10, 30, 365], entry.count)
    dates = pa.array((born + slip * entry.chance(0.02)).astype("datetime64[D]"))
    month = pick(_MONTHS, pc.month(dates).to_numpy() - 1)
    spelled = _join(_text(pc.day(dates)), month, _text(pc.year(dates)), separator=" ")
    written = entry.swap(_text(dates), 0.06, pc.replace_substring(_text(dates), "-", "/"))
    return entry.omit(entry.swap(written, 0.06, spelled), 0.04, ["unknown"])


def _phone(entry: _Entry, people: People, person: np.ndarray) -> pa.Array:
    number = np.where(entry.chance(0.15), people.landline[person], people.mobile[person])
    plain = entry.mistype(_text(number), 0.02, digits)
    area, exchange, line = _groups(plain, 3, 6)
    written = entry.swap(plain, 0.6, _join(area, exchange, line, separator="-"))
    written = entry.swap(written, 0.3, _join("(", area, ") ", exchange, "-", line))
    written = entry.swap(written, 0.08, _join("+1 ", area, " ", exchange, " ", line))
    return entry.omit(written, 0.12, ["000-000-0000", "n/a"])


def _email(entry: _Entry, people: People, person: np.ndarray) -> pa.Array:
    name = _unaccented(_join(people.first_name, ".", people.last_name))
    name = pc.utf8_lower(pc.replace_substring(name, "'", "")).take(person)
    habit = people.mobile[person] // np.where(entry.chance(0.08), 7, 1)  # a second mailbox
    domain = pick(words.DOMAINS, habit // 10_000 % len(words.DOMAINS))
    address = _join(entry.mistype(name, 0.02), _text(habit % 10_000), "@", domain)
    return entry.omit(entry.recase(address), 0.18, ["none"])


def _identifier(entry: _Entry, number: np.ndarray) -> pa.Array:
    plain = entry.mistype(_padded(number, 9), 0.015, digits)
    written = entry.swap(plain, 0.6, _join(*_groups(plain, 3, 5), separator="-"))
    return entry.omit(written, 0.25, ["000-00-0000", "000000000"])


def _text(values: np.ndarray | pa.Array) -> pa.Array:
    return pc.cast(values, pa.string())


def _padded(numbers: np.ndarray, width: int) -> pa.Array:
    return pc.ascii_lpad(_text(numbers), width, "0")


def _join(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    return pc.binary_join_element_wise(*parts, separator)


def _groups(values: pa.Array, first: int, second: int) -> list[pa.Array]:
    bounds = [(0, first), (first, second), (second, 99)]
    return [pc.utf8_slice_codeunits(values, begin, end) for begin, end in bounds]


def _unaccented(values: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_normalize(values, "NFD"), r"\p{Mn}", "")

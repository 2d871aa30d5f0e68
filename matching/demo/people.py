"""The truth behind generated customers: people, in households, at addresses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from matching.demo import words

_HOUSEHOLD_SIZES = [0.52, 0.28, 0.11, 0.06, 0.03]
_RECORDS_PER_POSTAL_CODE = 100
_GIVEN = [name.split(":") for name in words.MALE + words.FEMALE]
_YEAR = 365


@dataclass(frozen=True)
class Addresses:
    number: np.ndarray
    street: np.ndarray
    kind: np.ndarray
    unit: np.ndarray  # 0 for a house
    postal_code: np.ndarray


@dataclass(frozen=True)
class People:
    """Arrays by person. Household `h` lives at address `2h`, and once lived at `2h + 1`."""

    household: np.ndarray
    first_name: pa.Array
    nickname: pa.Array
    last_name: pa.Array
    former_name: pa.Array
    junior: np.ndarray
    born: np.ndarray  # days since 1970
    ssn: np.ndarray
    mobile: np.ndarray
    landline: np.ndarray
    addresses: Addresses


def make_people(rng: Generator, count: int, start: int, population: int) -> People:
    household = repeated_groups(rng, count, _HOUSEHOLD_SIZES)
    head = np.searchsorted(household, household)
    rank = np.arange(count) - head  # 0 and 1 are the adults, the rest their children
    given, junior = _given_names(rng, head, rank)
    family = _surnames(rng, count).take(np.where(rng.random(count) < 0.88, head, np.arange(count)))
    family = pc.if_else(junior, family.take(head), family)
    return People(
        household=household,
        first_name=pick([names[0] for names in _GIVEN], given),
        nickname=pick([names[-1] for names in _GIVEN], given),
        last_name=family,
        former_name=pc.if_else(rank == 1, _surnames(rng, count), family),
        junior=junior,
        born=_birthdays(rng, head, rank),
        ssn=_identifiers(start + np.arange(count)),
        mobile=_phone_numbers(rng, count),
        landline=_phone_numbers(rng, count)[head],
        addresses=_addresses(rng, 2 * (household.max(initial=0) + 1), population),
    )


def repeated_groups(rng: Generator, count: int, size_shares: Sequence[float]) -> np.ndarray:
    """`count` rising group numbers; `size_shares` are the shares of groups of 1, 2, 3 and so on."""
    sizes = rng.choice(len(size_shares), count, p=size_shares) + 1
    return np.repeat(np.arange(count), sizes)[:count]


def pick(vocabulary: Sequence[str], positions: np.ndarray) -> pa.Array:
    return pa.array(vocabulary, pa.string()).take(positions)


def _zipf(rng: Generator, count: int, size: int, flatness: float) -> np.ndarray:
    weights = 1 / (np.arange(size) + flatness)
    return rng.choice(size, count, p=weights / weights.sum())


def _surnames(rng: Generator, count: int) -> pa.Array:
    # Always the same shuffle, so that the commoner rare names do not all begin with A.
    rare = np.random.default_rng(0).permutation(words.RARE_SURNAMES).tolist()
    surnames = words.SURNAMES + rare
    return pick(surnames, _zipf(rng, count, len(surnames), flatness=12))


def _given_names(
    rng: Generator, head: np.ndarray, rank: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Positions in `_GIVEN`, and who is a junior: nobody else shares a name within a household."""
    count, males = len(head), len(words.MALE)
    given = np.zeros(count, dtype=np.int64)
    unnamed = np.arange(count)
    while len(unnamed):
        male = _zipf(rng, len(unnamed), males, flatness=12)
        female = males + _zipf(rng, len(unnamed), len(words.FEMALE), flatness=16)
        given[unnamed] = np.where(rng.random(len(unnamed)) < 0.5, male, female)
        earlier = range(1, len(_HOUSEHOLD_SIZES))
        taken = [(rank >= back) & (given == np.roll(given, back)) for back in earlier]
        unnamed = np.flatnonzero(np.any(taken, axis=0))
    junior = (rank == 2) & (given[head] < males) & (rng.random(count) < 0.06)
    return np.where(junior, given[head], given), junior


def _birthdays(rng: Generator, head: np.ndarray, rank: np.ndarray) -> np.ndarray:
    count = len(head)
    born = rng.integers(-32 * _YEAR, 34 * _YEAR, count)
    has_children = np.isin(head, head[rank == 2])
    born = np.where(has_children, rng.integers(-32 * _YEAR, 2 * _YEAR, count), born)[head]
    born += np.where(rank == 1, rng.integers(-4 * _YEAR, 4 * _YEAR, count), 0)
    born += np.where(rank > 1, rng.integers(20 * _YEAR, 35 * _YEAR, count), 0)
    twin = (rank == 3) & (rng.random(count) < 0.05)
    return np.where(twin, np.roll(born, 1), born)


def _identifiers(person: np.ndarray) -> np.ndarray:
    """Nine digits with no zero group; never the same twice, and unlike within a family."""
    scattered = (person + 1) * 387_420_489 % 658_284_161  # no common factor: one to one
    rest, serial = np.divmod(scattered, 9999)
    area, group = np.divmod(rest, 99)
    return (area + 1) * 1_000_000 + (group + 1) * 10_000 + serial + 1


def _phone_numbers(rng: Generator, count: int) -> np.ndarray:
    area = rng.choice(np.array(words.AREA_CODES, dtype=np.int64), count)
    return area * 10_000_000 + rng.integers(2_000_000, 10_000_000, count)


def _addresses(rng: Generator, count: int, population: int) -> Addresses:
    codes = int(np.clip(population // _RECORDS_PER_POSTAL_CODE, 40, 98_000))
    return Addresses(
        number=(10 ** rng.uniform(1, 4, count)).astype(np.int64),
        street=_zipf(rng, count, len(words.STREETS), flatness=15),
        kind=_zipf(rng, count, len(words.STREET_KINDS), flatness=2),
        unit=np.where(rng.random(count) < 0.15, rng.integers(1, 40, count), 0),
        postal_code=1001 + rng.integers(0, codes, count) * 7919 % 98_000,
    )

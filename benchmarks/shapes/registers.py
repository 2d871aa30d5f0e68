"""People in households, with twins, juniors and few duplicates."""

from collections.abc import Iterator
from datetime import date, timedelta

from benchmarks.labelled import Labelled
from benchmarks.shapes.clerk import Clerk, Row
from matching.demo import words

_GIVEN = [name.partition(":")[0] for name in (*words.MALE, *words.FEMALE)]
_SURNAMES = [*words.SURNAMES, *words.RARE_SURNAMES]


def club_members(count: int = 20_000, seed: int = 0) -> Labelled:
    """No ids. One column has the name, and a family often gives one mailbox and one phone."""
    clerk, rows = Clerk(seed), list[Row]()
    towns = clerk.words(max(count // 400, 10))
    while len(rows) < count:
        home, mailbox = _address(clerk, towns), f"{clerk.words(1)[0]}{len(rows)}@post.example"
        phone = f"0171 {clerk.randrange(10**6, 10**7)}"
        for given, family, born in _household(clerk):
            entity = str(len(rows))
            own = f"{given}.{family}{clerk.randint(1, 99)}@mail.example".lower()
            email = mailbox if clerk.happens(0.4) else own
            for copy in range(clerk.choices([1, 2, 3], [0.88, 0.1, 0.02])[0]):
                first, last = (clerk.mistyped(one, 0.06 * bool(copy)) for one in (given, family))
                row: Row = {
                    "entity_id": entity,
                    "Mitglied": f"{last}, {first}" if clerk.happens(0.3) else f"{first} {last}",
                    "Anschrift": _address(clerk, towns) if copy and clerk.happens(0.2) else home,
                    "Geburtsdatum": clerk.maybe(f"{born:%d.%m.%Y}", 0.85),
                }
                rows.append(row | {"Mail": clerk.maybe(email, 0.7), "Tel": clerk.maybe(phone, 0.6)})
    return clerk.table(rows)


def patients(count: int = 20_000, seed: int = 0) -> Labelled:
    """Few have a national number. Many live in care homes, and some lack a day of birth."""
    clerk, rows = Clerk(seed), list[Row]()
    towns = clerk.words(max(count // 1500, 5))
    care_homes = [_address(clerk, towns) for _ in range(max(count // 2000, 2))]
    while len(rows) < count:
        in_care = clerk.happens(0.1)
        home = clerk.choice(care_homes) if in_care else _address(clerk, towns)
        for given, family, born in list(_household(clerk))[: 1 if in_care else None]:
            entity, number = str(len(rows)), clerk.randrange(10**9, 10**10)
            sex = "MF"[_GIVEN.index(given) >= len(words.MALE)]
            for copy in range(clerk.choices([1, 2, 4], [0.75, 0.2, 0.05])[0]):
                street, _, place = (
                    _address(clerk, towns) if copy and clerk.happens(0.1) else home
                ).partition(", ")
                day = born.replace(month=1, day=1) if clerk.happens(0.03) else born
                row: Row = {
                    "entity_id": entity,
                    "forename": given[0] if clerk.happens(0.02) else clerk.mistyped(given, 0.04),
                    "family": clerk.mistyped(family, 0.04).upper(),
                    "sex": sex,
                    "dob": clerk.maybe(day, 0.97),
                    "addr1": clerk.mistyped(street, 0.05),
                }
                code, _, town = place.partition(" ")
                rows.append(row | {"postcode": code, "town": town})
                rows[-1]["national_id"] = clerk.maybe(number, 0.15)
    return clerk.table(rows)


def _household(clerk: Clerk) -> Iterator[tuple[str, str, date]]:
    """Given names, family names and births. Some children are twins, or named after a parent."""
    family, names = clerk.common(_SURNAMES, 40), list[str]()
    born = date(1935, 1, 1) + timedelta(clerk.randrange(20_000))
    for place in range(clerk.choice([1, 1, 2, 2, 3, 4])):
        while (given := clerk.common(clerk.choice([_GIVEN, _GIVEN[::-1]]), 40)) in names:
            pass
        names.append(names[0] if place == 2 and clerk.happens(0.05) else given)
        if not (place == 3 and clerk.happens(0.15)):
            born += timedelta(clerk.randint(300, 2000) + 8000 * (place == 2) - 1000 * (place == 1))
        yield names[-1], clerk.common(_SURNAMES, 40) if clerk.happens(0.15) else family, born


def _address(clerk: Clerk, towns: list[str]) -> str:
    town = clerk.common(towns, 3)
    code = 10_000 + 40 * towns.index(town) + clerk.randrange(3)
    return f"{clerk.randint(1, 150)} {clerk.common(words.STREETS, 30)} Road, {code} {town.title()}"

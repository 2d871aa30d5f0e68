"""People of whom little is known."""

from benchmarks.labelled import Labelled
from benchmarks.shapes.clerk import Clerk, Row
from matching.demo import words

_GIVEN = """jose maria juan antonio carlos manuel francisco jesus luis rosa miguel ana santos pedro
angel carmen alberto rafael oscar victor julio mario roberto salvador ernesto elena isabel jorge
ricardo teresa andres dolores pablo ramon felipe marta tomas gloria alfredo concepcion"""
_FAMILY = """hernandez lopez martinez garcia perez ramirez rodriguez flores gonzalez sanchez rivera
mejia cruz vasquez reyes diaz alvarado ramos aguilar gomez rivas portillo mendoza orellana castro
guzman ayala melendez romero torres escobar chavez molina henriquez guardado serrano navarro"""
_MEN = [name.partition(":")[0] for name in words.MALE]
_WOMEN = [name.partition(":")[0] for name in words.FEMALE]
_SURNAMES = [*words.SURNAMES, *words.RARE_SURNAMES]


def double_names(count: int = 680, seed: int = 0) -> Labelled:
    """Testimonies: few people are named twice, and relatives share a place and a day."""
    clerk, rows = Clerk(seed), []
    family_names = [*_FAMILY.split(), *clerk.words(120)]
    family, day, town = [""], (0, 0, 0), 0
    for number in range(count):
        if not number or clerk.happens(0.75):
            family, town = [clerk.common(family_names) for _ in range(2)], clerk.randint(1, 25)
            day = (clerk.randint(1979, 1990), clerk.randint(1, 12), clerk.randint(1, 28))
        given = list(dict.fromkeys(clerk.common(_GIVEN.split()) for _ in range(2)))
        for _ in range(clerk.choices([1, 2, 3], [0.93, 0.06, 0.01])[0]):
            names = [" ".join(own[: 1 + clerk.happens(0.65)]) for own in (given, family)]
            row: Row = {"entity_id": str(number), "nombres": clerk.mistyped(names[0], 0.08).upper()}
            row["apellidos"] = clerk.mistyped(names[1], 0.1).upper()
            row["year"] = str(day[0] + clerk.choices([0, 1, -1], [0.85, 0.08, 0.07])[0])
            row["month"] = clerk.maybe(day[1] if clerk.happens(0.8) else clerk.randint(1, 12), 0.8)
            row["day"] = clerk.maybe(day[2] if clerk.happens(0.7) else clerk.randint(1, 28), 0.6)
            rows.append(row | {"town": clerk.maybe(700 + town + clerk.happens(0.1), 0.9)})
    return clerk.table(rows)


def names_alone(count: int = 2500, seed: int = 0) -> Labelled:
    clerk, rows = Clerk(seed), []
    for number in range(count):
        given, family = clerk.common(_MEN + _WOMEN, 30), clerk.common(_SURNAMES, 200)
        initial = clerk.choice("ABCDEJLMRS")
        for _ in range(min(40, int(2 * clerk.paretovariate(1.3)) - 1)):
            name = f"{given} {initial}. {family}" if clerk.happens(0.1) else f"{given} {family}"
            rows.append({"entity_id": str(number), "name": clerk.mistyped(name, 0.02)})
    return clerk.table(rows)


def two_registers(count: int = 3000, seed: int = 0) -> Labelled:
    """A muster roll and a census: a rough year of birth, and the names of relatives."""
    clerk, rows = Clerk(seed), []
    family, parents, county = "", ("", ""), ""
    for number in range(count):
        if not number or clerk.happens(0.8):
            family, county = clerk.common(_SURNAMES, 30), clerk.common(words.CITIES[:30], 2)
            parents = (clerk.common(_MEN), clerk.common(_WOMEN))
        given, born = clerk.common(_MEN), clerk.randint(1820, 1846)
        for register in clerk.sources(0.15, 0.15):
            first = given[0] if clerk.happens(0.06) else clerk.mistyped(given, 0.1)
            row: Row = {"entity_id": str(number), "source": register, "first_name": first}
            row["last_name"] = clerk.mistyped(family, 0.2)
            row["birth_year"] = clerk.maybe(born + round(clerk.gauss(0, 1)), 0.9)
            row["birth_place"] = clerk.maybe(county, 0.8)
            rows.append(row | {"father": clerk.maybe(parents[0], 0.4)})
            rows[-1]["mother"] = clerk.maybe(parents[1], 0.4)
    return clerk.table(rows)


def unduplicated_families(households: int = 8000, seed: int = 0) -> Labelled:
    """No one is listed twice, but namesakes are many, and their mailboxes look alike."""
    clerk = Clerk(seed)
    rows: list[Row] = []
    for _ in range(households):
        family, phone = (
            clerk.common(_SURNAMES[:300]),
            f"(212) {clerk.randint(2_000_000, 9_999_999)}",
        )
        street = f"{clerk.randint(1, 999)} {clerk.common(words.STREETS)} St"
        city, head = clerk.common(words.CITIES), clerk.common(_MEN)
        children = [head if clerk.happens(0.05) else clerk.common(_MEN) for _ in range(2)]
        for given in [head, clerk.common(_WOMEN), *children][: clerk.randint(1, 4)]:
            born = (clerk.randint(1940, 2010), clerk.randint(1, 12), clerk.randint(1, 28))
            mailbox = f"{given}.{family}{clerk.randint(1, 999)}@{clerk.choice(words.DOMAINS)}"
            row: Row = {
                "entity_id": str(len(rows)),
                "first": given,
                "last": family,
                "street": street,
            }
            row |= {"city": city, "born": clerk.maybe("{}-{:02}-{:02}".format(*born), 0.9)}
            row |= {"phone": clerk.maybe(phone, 0.7), "email": clerk.maybe(mailbox.lower(), 0.8)}
            rows.append(row | {"ssn": clerk.maybe(clerk.randint(10**8, 9 * 10**8), 0.7)})
    return clerk.table(rows)

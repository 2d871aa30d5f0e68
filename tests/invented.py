"""Tables unlike the generator's customers: other scripts, other columns, companies."""

import random

import pandas as pd

from benchmarks.labelled import Labelled

GREEK = "κα λο μη νι πε ρα σο τυ φα χε δι γο βα ζη θε ξα"
LATIN = "ka lo mi nu pe ra so tu fa he di go ba ze vi wo"


class Inventor(random.Random):
    def __init__(self, syllables):
        super().__init__(0)
        self.syllables = syllables.split()

    def words(self, count, length):
        return ["".join(self.choices(self.syllables, k=length)).title() for _ in range(count)]

    def slip(self, text, share=0.1):
        at = self.randrange(1, len(text))
        return text[:at] + text[at + 1 :] if self.random() < share else text

    def maybe(self, text, share=0.8):
        return text if self.random() < share else None

    def copies(self):
        return range(self.choice([1, 1, 1, 2, 3]))

    def table(self, rows):
        self.shuffle(rows)
        ids = [f"r{number}" for number in range(len(rows))]
        return Labelled.of(pd.DataFrame(rows).assign(record_id=ids))


def families(households=250):
    """Relatives share a surname, an address and a telephone. One column holds the whole name."""
    make, rows = Inventor(GREEK), []
    given, family, streets = make.words(150, 3), make.words(200, 4), make.words(80, 4)
    for household in range(households):
        surname, phone = make.choice(family), f"+30 21{make.randrange(10**7, 10**8)}"
        address = f"{make.choice(streets)} {make.randint(1, 99)}"
        for member, name in enumerate(make.sample(given, make.randint(1, 4))):
            born = f"{make.randint(1, 28):02}/{make.randint(1, 12):02}/{make.randint(1940, 2005)}"
            rows += [
                {
                    "entity_id": f"{household}.{member}",
                    "πελάτης": f"{make.slip(surname)} {make.slip(name)}",
                    "διεύθυνση": make.slip(address),
                    "γέννηση": make.maybe(born),
                    "τηλέφωνο": make.maybe(phone),
                }
                for _ in make.copies()
            ]
    return make.table(rows)


def suppliers(count=500):
    """Companies, several to a building, each record with another contact person."""
    make, rows = Inventor(LATIN), []
    streets, contacts = make.words(count // 4, 4), make.words(300, 3)
    given = ["Anna", "Hans", "Petra", "Uwe"]
    buildings = [f"{street}weg {make.randint(1, 99)}" for street in streets for _ in range(3)]
    for number, name in enumerate(make.words(count, 5)):
        address, phone = make.choice(buildings), f"+49 30 {make.randrange(10**6, 10**7)}"
        rows += [
            {
                "entity_id": str(number),
                "Firma": make.slip(name, 0.2) + make.choice([" GmbH", " GmbH & Co. KG", ""]),
                "Kontakt": f"{make.choice(given)} {make.choice(contacts)}",
                "Anschrift": make.slip(address),
                "Telefon": make.maybe(phone),
            }
            for _ in make.copies()
        ]
    return make.table(rows)

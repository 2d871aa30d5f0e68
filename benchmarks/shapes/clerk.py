"""Chance, and the mistakes of whoever enters a record."""

import random
from collections.abc import Sequence
from string import ascii_lowercase

import pandas as pd

from benchmarks.labelled import Labelled

_SYLLABLES = "al an ar ba co da el en fi ga in ka li ma mo na no or pa ra ri sa ta ter ti ve vo"

Row = dict[str, str | None]


class Clerk(random.Random):
    def common(self, values: Sequence[str], flatness: float = 5) -> str:
        """Earlier values are commoner, by Zipf's law."""
        rank = flatness * ((1 + len(values) / flatness) ** self.random() - 1)
        return values[int(rank)]

    def words(self, count: int, syllables: str = _SYLLABLES) -> list[str]:
        pieces = syllables.split()
        return ["".join(self.choices(pieces, k=self.randint(2, 4))) for _ in range(count)]

    def happens(self, share: float) -> bool:
        return self.random() < share

    def maybe(self, value: object, share: float) -> str | None:
        return str(value) if self.happens(share) else None

    def mistyped(self, text: str, share: float) -> str:
        if len(text) < 3 or not self.happens(share):
            return text
        at = self.randrange(1, len(text))
        return text[:at] + self.choice(["", self.choice(ascii_lowercase)]) + text[at + 1 :]

    def some_of(self, words: Sequence[str], share: float) -> list[str]:
        return [word for word in words if self.happens(share)]

    def sources(self, first_only: float, second_only: float) -> list[str]:
        chances = [first_only, second_only, 1 - first_only - second_only]
        return self.choices([["a"], ["b"], ["a", "b"]], chances)[0]

    def table(self, rows: list[dict]) -> Labelled:
        self.shuffle(rows)
        ids = [f"r{number}" for number in range(len(rows))]
        return Labelled.of(pd.DataFrame(rows).assign(record_id=ids))

"""One thing that several sources hold, each in its own columns."""

import re
from collections import Counter
from dataclasses import dataclass, field
from math import log2

from matching.learning.column_values import folded
from matching.learning.joining import in_sql
from matching.learning.mapping.overlap import Columns
from matching.learning.mapping.own_columns import ROWS_TO_JUDGE, OwnColumn
from matching.policy.mapping import name_key

# What one source has in one column, another may have in these.
PARTS = {
    "name": ("given_name", "surname"),
    "address": ("street", "unit", "city", "region", "postal_code"),
}
# The header of a common column is its meaning, but for these.
_HEADERS = {"given_name": "first_name", "surname": "last_name", "account": "bank_account"}
# A share of the rows that allows for blanks and slips in the rest.
_NEARLY_ALWAYS = 0.8


@dataclass
class SharedColumn:
    """A source's columns are parts to join in this order, or if it is `listed`, alternatives."""

    by_source: dict[str, Columns]
    listed: set[str] = field(default_factory=set)

    @property
    def columns(self) -> list[OwnColumn]:
        return [column for own in self.by_source.values() for column in own]

    @property
    def joined_parts(self) -> list[OwnColumn]:
        return [column for column in self.columns if self._is_joined(column.source)]

    @property
    def meaning(self) -> str | None:
        """That of the columns which hold it whole, or else what the parts add up to."""
        parts = self.joined_parts
        of_parts = {column.meaning for column in parts}
        wholes = Counter(one.meaning for one in self.columns if one.meaning and one not in parts)
        for whole, meanings in PARTS.items():
            is_long = any(len(own) > 2 for own in self.by_source.values())
            if whole in wholes or (meanings[0] in of_parts and (whole == "name" or is_long)):
                return whole
        return max(wholes, key=wholes.__getitem__, default=None)

    def names(self) -> list[str]:
        """What it could be called, the best first."""
        headers = [
            own[0].header for own in self.by_source.values() if len(own) == 1 and own[0].title
        ]
        plain = ["_".join(re.findall(r"[^\W_]+", folded(header))) for header in headers]
        by_meaning = [_HEADERS.get(self.meaning, self.meaning)] if self.meaning else []
        agreed = headers[:1] if len(headers) > 1 and len(set(map(name_key, headers))) == 1 else []
        # A header says which kind of id it is.
        others = plain + by_meaning if self.meaning == "personal_id" else by_meaning + plain
        return [*agreed, *others, "common"]

    def recipe(self, source: str) -> object:
        """As the policy has it."""
        headers = [column.header for column in self.by_source[source]]
        if len(headers) == 1:
            return headers[0]
        if source in self.listed:
            return {"from": f"array({', '.join(map(in_sql, headers))})"}
        # Commas show where the street ends. They would tear a house number from its street.
        if self.meaning == "address" and self.by_source[source][0].meaning == "street":
            return {"join": headers, "separator": ", "}
        return headers

    def contains(self, column: OwnColumn) -> bool:
        """Whether another column of one of its sources says nothing that it does not."""
        own = self.by_source.get(column.source, ())
        rows = [row for row, words in enumerate(column.words[:ROWS_TO_JUDGE]) if words]
        held = [{word for one in own for word in one.words[row]} for row in rows]
        repeats = sum(
            words >= set(column.words[row]) for row, words in zip(rows, held, strict=True)
        )
        return repeats > _NEARLY_ALWAYS * len(rows)

    def bits(self, source: str) -> float:
        """How well it tells a source's records apart: each bit halves the strangers that agree."""
        rows = list(zip(*(column.texts for column in self.by_source[source]), strict=True))
        counts = Counter(row for row in rows if any(row))
        agreeing = sum(count * (count - 1) for count in counts.values())
        return log2(counts.total() ** 2 / (agreeing + 1)) * counts.total() / len(rows)

    def _is_joined(self, source: str) -> bool:
        return len(self.by_source[source]) > 1 and source not in self.listed

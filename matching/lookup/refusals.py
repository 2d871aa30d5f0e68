"""A refusal counts at once, though golden records are otherwise those of the last run."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from matching.golden.recipe import Restriction
from matching.golden.restrictions import MAY_RESTRICT, restriction_of, restricts
from matching.lookup.served_policy import ServedPolicy
from matching.policy.golden import field_reading
from matching.store.written_values import typed


class Refusals:
    """`columns` has the golden columns that hold consent, death or a block, and that a put sets."""

    def __init__(self, served: ServedPolicy, golden: pa.Schema) -> None:
        settings, self._golden = served.policy.settings, golden
        locales = tuple(map(served.policy.resources.locale, settings.locales))
        self.columns: dict[str, Restriction] = {}
        for one in served.types.values():
            if one not in golden or pa.types.is_nested(one.type):
                continue
            rule = settings.golden.columns.get(one.name)
            field = settings.fields.get(field_reading(settings, one.name, or_split=True) or "")
            meant = restriction_of(one.name, locales)
            if rule and rule.restrictive:
                self.columns[one.name] = Restriction(rule.restrictive, locales)
            elif meant.is_status and (not field or field.type in MAY_RESTRICT):
                self.columns[one.name] = meant

    def among(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """For each column, the first of the rows' values that is a refusal."""
        found = {}
        for name, restriction in self.columns.items():
            texts = [str(row[name]) for row in rows if row.get(name) is not None]
            if texts and (refuses := restricts(restriction, texts)).any():
                kind = self._golden.field(name).type
                found[name] = typed([texts[refuses.argmax()]], kind)[0].as_py()
        return found

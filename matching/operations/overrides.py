"""Stewards' corrections of golden values, checked against the store and kept as decisions."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_type

from matching.clusters.decisions import OVERRIDE, Decision
from matching.engine.delta.tables import DeltaTables
from matching.engine.sql import as_text, column
from matching.errors import MatchlakeError, suggest
from matching.fields.values import standard_values
from matching.golden.overrides import MisfitError, typed, written
from matching.golden.survivorship import method_named
from matching.pipeline.golden_records.offers import Offers
from matching.policy import golden
from matching.policy.golden_columns import source_column, spelling
from matching.policy.readers import field_spec
from matching.store.decisions import append_next
from matching.store.publishing import snapshot_of
from matching.store.record_names import RecordName, find_records, show_record
from matching.store.runs import find_run
from matching.store.tables import GOLDEN_RECORDS, Snapshot

_FILE_COLUMNS = ("record_id", "column", "value")
_MEASURES = {"date": "a date", "integer": "a whole number", "decimal": "a number"}


@dataclass(frozen=True)
class Correction:
    """Golden values, by column, for the cluster of one record. None makes a value blank."""

    record: RecordName
    values: Mapping[str, Any]
    by: str | None = None
    why: str | None = None


def override(
    tables: DeltaTables,
    corrections: Sequence[Correction],
    from_file: bool = False,
    check: Callable[[list[Decision]], None] = lambda _: None,
) -> list[int]:
    """Stores all the corrections or none, each as one decision, and returns their numbers.

    `check` gets the decisions that these will follow, and may raise.
    """
    snapshot = snapshot_of(tables, find_run(tables))
    columns = _GoldenColumns(snapshot)
    checked = [columns.checked(one) for one in corrections]
    records = find_records(snapshot.records, [one.record for one in corrections], from_file)
    _refuse_two_values(records, checked)
    names = {name for values in checked for name in values}
    offers = Offers(snapshot.policy, snapshot.records, set(records), names)

    def decisions(history: list[Decision], first: int) -> list[Decision]:
        check(history)
        return [
            Decision(
                number,
                OVERRIDE,
                record,
                column=name,
                value=value,
                source_values=json.dumps(offers.beside(record, name), ensure_ascii=False),
            )
            for number, (record, values) in enumerate(zip(records, checked, strict=True), first)
            for name, value in values.items()
        ]

    return append_next(tables, [(one.by, one.why) for one in corrections], decisions)


def corrections_from(frame: DataFrame, by: str | None, why: str | None) -> list[Correction]:
    """From record_id, column and value; optionally source, by and why."""
    for needed in _FILE_COLUMNS:
        if not spelling(needed, frame.columns):
            raise MatchlakeError(
                f'The file of overrides has no column "{needed}". {suggest(needed, frame.columns)}'
            )
    names = (*_FILE_COLUMNS, "source", "by", "why")
    found = {name: own for name in names if (own := spelling(name, frame.columns))}
    texts = (as_text(column(own), frame.schema[own].dataType) for own in found.values())
    rows = frame.select(*(text.alias(name) for name, text in zip(found, texts, strict=True)))
    corrections = []
    for cells in dict.fromkeys(map(tuple, rows.collect())):
        row = {name: cell for name, cell in zip(found, cells, strict=True) if cell and cell.strip()}
        if not {"record_id", "column"} <= set(row):
            raise MatchlakeError("Every row of the file of overrides needs record_id and column.")
        source, record_id = row.get("source", "").strip(" "), row["record_id"]
        record = (source, record_id) if source else record_id
        values = {row["column"]: row.get("value")}
        corrections.append(Correction(record, values, row.get("by", by), row.get("why", why)))
    return corrections


class _GoldenColumns:
    """The columns of a run's golden records, and the values that each can take."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._settings = settings = snapshot.policy.settings
        self._types = {one.name: one.dataType for one in snapshot.table(GOLDEN_RECORDS).schema}
        naming = [
            "match_key",
            settings.record.id,
            source_column(settings, snapshot.records.columns),
        ]
        self._fixed = [name for name in self._types if spelling(name, naming)]
        self._open = [name for name in self._types if name not in self._fixed]

    def checked(self, correction: Correction) -> dict[str, str | None]:
        """The values as text, by the golden record's own spelling of their columns."""
        if not (isinstance(correction.values, Mapping) and correction.values):
            raise MatchlakeError("To override, give at least one column with its value.")
        found: dict[str, str | None] = {}
        for given, value in correction.values.items():
            name = self._name(str(given))
            if name in found:
                raise MatchlakeError(f'The column "{name}" is given twice. Nothing was stored.')
            found[name] = written(value)
            try:
                self._check(name, found[name])
            except MisfitError as expected:
                record = correction.record
                shown = ":".join(map(str, record)) if isinstance(record, tuple) else record
                raise MatchlakeError(
                    f'The golden column "{name}" takes {expected}, which the value for record '
                    f"{shown} is not. Nothing was stored."
                ) from None
        return found

    def _name(self, given: str) -> str:
        if spelling(given, self._fixed):
            raise MatchlakeError(f'"{given}" names the record, so it cannot be overridden.')
        if not (name := spelling(given, self._open)):
            raise MatchlakeError(
                f'The golden record has no column "{given}". {suggest(given, self._open)}'
            )
        return name

    def _check(self, name: str, text: str | None) -> None:
        """A column of text is held to its field's type too, if that is a date or a number."""
        typed(text, to_arrow_type(self._types[name]))
        if text is None or not isinstance(self._types[name], T.StringType):
            return
        settings, read = self._settings, name
        if key := spelling(name, list(settings.golden.columns)):
            rule = golden.column_rule(settings, settings.golden.columns[key])
            if rule.method in golden.NUMERIC_METHODS:
                typed(text, to_arrow_type(T.DoubleType()))
            if rule.method in golden.NUMERIC_METHODS or method_named(rule.method).makes_text:
                return
            read = golden.bare_column(rule.expression or golden.quoted(name)) or ""
        if field := golden.field_reading(settings, read):
            spec = field_spec(settings, field)
            if spec.type in _MEASURES and standard_values(spec, (text,)) == [None]:
                raise MisfitError(_MEASURES[spec.type])


def _refuse_two_values(records: list[str], checked: list[dict[str, str | None]]) -> None:
    seen: dict[tuple[str, str], str | None] = {}
    for record, values in zip(records, checked, strict=True):
        for name, value in values.items():
            if seen.setdefault((record, name), value) != value:
                raise MatchlakeError(
                    f'There are two values for "{name}" of record {show_record(record)}. '
                    "Keep one. Nothing was stored."
                )

"""What may be put. A write is acknowledged before a run sees it, and must not stop that run."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from matching.columns import record_key, split_record_key, state_column
from matching.errors import suggest
from matching.fields.dates_and_numbers import SERIAL_DATE
from matching.fields.preparation import Preparation
from matching.fields.spec import Field, State
from matching.fields.values import MAX_VALUES
from matching.lookup.index import LookupIndex
from matching.lookup.limits import MAX_NAME_LENGTH
from matching.lookup.questions import (
    LISTS,
    Question,
    QuestionReader,
    RecordError,
    argument_text,
    by_name_key,
    printable,
    value_text,
)
from matching.policy import golden, mapping
from matching.policy.mapping import name_key
from matching.policy.readers import typed_field
from matching.store.write_log import Write
from matching.store.written_values import DOES_NOT_FIT, typed

_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f]")
_YEAR_FIRST = re.compile(r"\d{4}-\d\d-\d\d")
_SECOND, _FIRST = State.SECOND_ONLY, State.FIRST_ONLY


def written_key(source: object, record_id: object) -> str:
    names = [argument_text("source", source), argument_text("record_id", record_id)]
    for what, name in zip(("source", "record_id"), names, strict=True):
        if not name.strip() or len(name) > MAX_NAME_LENGTH or _CONTROL_CHARACTER.search(name):
            raise RecordError(
                f"{what} must be 1 to {MAX_NAME_LENGTH:,} characters, with no control character."
            )
    return record_key(*names)


@dataclass(frozen=True)
class PreparedPuts:
    """Preparing needs no other record, so a writer does it before its turn."""

    reader: QuestionReader
    questions: list[Question]
    rows: pa.RecordBatch | None

    def of(self, puts: Sequence[Write]) -> tuple[list[Question], pa.RecordBatch]:
        """For some of them, in the same order."""
        assert self.rows is not None
        if len(puts) == len(self.questions):
            return self.questions, self.rows
        wanted = {one.record for one in puts}
        chosen = [n for n, one in enumerate(self.questions) if one.record in wanted]
        return [self.questions[n] for n in chosen], self.rows.take(chosen)


class WrittenRecords:
    def __init__(self, index: LookupIndex) -> None:
        served, self._run = index.served, index.run
        self._settings = settings = served.policy.settings
        self._types = served.types
        self.reader = QuestionReader(served, self._run.state.conventions)
        # Dates and numbers, whether or not matching reads them.
        self._spelled = fields = served.fields_with_conventions
        checked = replace(served, preparation=Preparation(fields, {}, ()))
        self._spelling_reader = QuestionReader(checked, self._run.state.conventions)
        self._summed = {
            typed_field(settings, kind, expression)
            for kind, expression, _ in golden.typed_expressions(settings)
            if kind == "decimal"
        }

    def checked(self, record: str, values: object) -> Write:
        """The write that puts these values, with its columns spelled as in the store."""
        source, record_id = split_record_key(record)
        given, settings = by_name_key(values), self._settings
        naming = {mapping.id_column(settings, source): record_id, settings.record.source: source}
        for name, own in naming.items():
            if name and value_text(name, given.pop(name_key(name), None)) not in (None, own):
                raise RecordError(f'"{name}" differs from what the record is put as. Leave it out.')
        self._refuse_unmapped(source, given)
        columns = {}
        for key, value in sorted(given.items()):
            if key not in self._types:
                hint = suggest(key, (one.name for one in self._types.values()))
                raise RecordError(f'The store has no column "{printable(key)}". {hint}')
            if (logged := _logged(self._types[key], value)) is not None:
                columns[self._types[key].name] = logged
        stored = self._as_stored(columns)
        self.reader.refuse_empty(self.reader.read_as(record, stored))
        self._refuse_spellings(self._spelling_reader.read_as(record, stored))
        return Write(record, columns)

    def prepared(self, writes: Sequence[Write]) -> PreparedPuts:
        puts = [one for one in writes if one.columns is not None]
        questions = list(map(self._question, puts))
        return PreparedPuts(
            self.reader, questions, self.reader.prepare(questions) if puts else None
        )

    def _question(self, write: Write) -> Question:
        """A write that a later policy cannot read matches nothing, until a run takes it in."""
        try:
            return self.reader.read_as(write.record, self._as_stored(write.columns or {}))
        except (RecordError, *DOES_NOT_FIT):
            return self.reader.read_as(write.record, {})

    def _as_stored(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        fields = ((self._types.get(name_key(name)), value) for name, value in columns.items())
        return {
            name_key(one.name): value
            if one.type == pa.string()
            else typed([value], one.type)[0].as_py()
            for one, value in fields
            if one
        }

    def _refuse_unmapped(self, source: str, given: Mapping[str, Any]) -> None:
        """A run makes a mapped source's common columns from its own, and from nothing else."""
        recipes = mapping.recipes(self._settings, source)
        if recipes and source not in self._run.statistics["sources"]:
            raise RecordError(
                f'The store has no records of the source "{source}" yet, so it does not know its '
                "columns. Run an input of it first, or put to a source with no mapping."
            )
        own = {name_key(name) for one in recipes.values() for name in mapping.columns_of(one)}
        for name, recipe in recipes.items():
            if name_key(name) in given and name_key(name) not in own:
                raise RecordError(
                    f'The source "{source}" makes "{name}" from its own columns. Give those: '
                    f"{', '.join(mapping.columns_of(recipe))}."
                )

    def _refuse_spellings(self, question: Question) -> None:
        if all(_is_plain(spec, question.texts[spec.name]) for spec in self._spelled):
            return
        prepared = self._spelling_reader.prepare([question])
        for spec in self._spelled:
            state = prepared[state_column(spec.name)][0].as_py()
            if problem := self._problem(spec, state, question):
                raise RecordError(f'"{spec.name.removeprefix("@")}" {problem}.')

    def _problem(self, spec: Field, state: int, question: Question) -> str | None:
        is_second = self._run.state.conventions.get(spec.name, {}).get(question.source)
        if state & {None: State.AMBIGUOUS, True: _FIRST, False: _SECOND}[is_second]:
            return (
                "is not written as this source is known to write it, and 01/02/2024 and 1,234 can "
                "be read in two ways. Write it as 2024-02-01 or 1234"
            )
        if state & State.INVALID and spec.name in self._summed:
            return "must be a number, since golden records add or average it"
        texts = question.texts[spec.name]
        texts = texts if isinstance(texts, list) else [texts]
        if state & State.INVALID and any(re.match(SERIAL_DATE, one) for one in texts):
            is_date = spec.type in ("date", "moment")
            return "looks like a spreadsheet's serial number, not a date" if is_date else None
        return None


def _is_plain(spec: Field, text: str | list[str]) -> bool:
    """Blank, or a date that can be read in one way only. That spares most puts a preparation."""
    is_date = spec.type in ("date", "moment") and isinstance(text, str)
    return not text or (is_date and bool(_YEAR_FIRST.match(str(text))))


def _logged(column: pa.Field, value: Any) -> Any:
    """A value as the log holds it, if the stored column's type can take it."""
    name, kind = column.name, column.type
    if value is None:
        return None
    try:
        if pa.types.is_list(kind) and not pa.types.is_nested(kind.value_type):
            items = value if isinstance(value, LISTS) else [value]
            if len(items) > MAX_VALUES:
                raise RecordError(f'"{name}" has {len(items):,} values; the limit is {MAX_VALUES}.')
            value = [value_text(name, item) for item in items]
        elif pa.types.is_nested(kind):
            value = json.loads(json.dumps(value))
        else:
            value = value_text(name, value)
        if kind != pa.string():
            value = None if value == "" else value
            typed([value], kind)[0].as_py()
    except DOES_NOT_FIT:
        raise RecordError(
            f'"{name}" does not fit its stored column, of the type {kind}. Write dates as '
            "2024-02-01, and numbers as 1234.5."
        ) from None
    return value

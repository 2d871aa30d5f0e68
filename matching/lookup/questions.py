"""From the records that a caller asks about to their standard values and window keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa

from matching.columns import (
    RECORD,
    RECORD_SEPARATOR,
    raw_column,
    record_key,
    split_record_key,
    state_column,
)
from matching.errors import MatchlakeError, suggest
from matching.fields.preparation import Conventions, Shared, field_text, prepare
from matching.fields.spec import Field, State
from matching.fields.value_text import to_text
from matching.fields.values import MAX_VALUES
from matching.lookup.limits import MAX_TEXT_LENGTH
from matching.lookup.served_policy import FieldColumns, ServedPolicy
from matching.policy import mapping
from matching.policy.mapping import name_key

# As in `Store.match`.
_UNNAMED_SOURCE = "batch"
# Between equally strong links, records' order decides. A new record is the last of its source.
_NEW_ID = "\U0010ffff"
LISTS = (list, tuple, np.ndarray)


class RecordError(MatchlakeError):
    """A record cannot be looked up. The message names columns, and never a value."""


@dataclass(frozen=True)
class Question:
    """`texts` has what each field reads."""

    record: str
    source: str
    texts: dict[str, Any]
    ignored: list[str]


class QuestionReader:
    def __init__(self, served: ServedPolicy, conventions: Conventions) -> None:
        self._served, self._conventions = served, conventions
        self._settings = settings = served.policy.settings
        self._read = set(map(name_key, served.columns))
        self._source_column = name_key(settings.record.source or "source")
        if not settings.record.source and self._source_column in self._read:
            self._source_column = ""
        self._mapped = {source: self._own_columns(source) for source in settings.sources}
        self._renamed = {
            source: mapping.renamed_by(settings, source) & own
            for source, own in self._mapped.items()
        }

    def read(self, record: object, source: str | None) -> Question:
        given = by_name_key(record)
        assert isinstance(record, Mapping)
        named = (value_text("source", given.get(self._source_column)) or "").strip()
        source = named or source or _UNNAMED_SOURCE
        if RECORD_SEPARATOR in source:
            raise RecordError("No source's name may hold the control character U+0001.")
        known = (self._read, self._mapped.get(source, ()), (self._source_column,))
        ignored = [name for name in record if not any(name_key(name) in one for one in known)]
        question = self.read_as(record_key(source, _NEW_ID), given, list(map(printable, ignored)))
        self.refuse_empty(question)
        return question

    def read_as(
        self, record: str, given: dict[str, Any], ignored: list[str] | None = None
    ) -> Question:
        """In: the record's key, and its values by name key."""
        source = split_record_key(record)[0]
        if source not in (*self._mapped, _UNNAMED_SOURCE):
            self._refuse_own_columns(source, given)
        common = self._in_common_columns(source, given) if source in self._mapped else given
        texts = {
            spec.name: _field_value(spec, self._served.readings[spec.name], common)
            for spec in self._served.preparation.fields
        }
        return Question(record, source, texts, ignored or [])

    def refuse_empty(self, question: Question) -> None:
        if not any(map(_is_filled, question.texts.values())):
            hint = " For a source's own columns, name the source." if self._mapped else ""
            raise RecordError(
                "The record has no value in any column that the policy matches by: "
                f"{', '.join(self._served.columns)}.{hint}"
            )

    def prepare(
        self, questions: Sequence[Question], shared: Shared | None = None
    ) -> pa.RecordBatch:
        """Out: the record key and `Preparation.schema`."""
        preparation, readings = self._served.preparation, self._served.readings
        keys = pa.array([one.record for one in questions], pa.string())
        raw = {
            raw_column(spec.name): pa.array(
                [one.texts[spec.name] for one in questions],
                pa.list_(pa.string()) if readings[spec.name].is_list else pa.string(),
            )
            for spec in preparation.fields
        }
        conventions = self._conventions_for({one.source for one in questions})
        prepared = prepare(preparation, raw | {RECORD: keys}, conventions, shared)
        return prepared.append_column(RECORD, keys)

    def refuse_ambiguous(self, questions: Sequence[Question], prepared: pa.RecordBatch) -> None:
        conventions = self._conventions_for({one.source for one in questions})
        for spec in self._served.preparation.fields_with_conventions:
            states = prepared[state_column(spec.name)].to_numpy()
            for position in np.flatnonzero(states & State.AMBIGUOUS.value).tolist():
                if questions[position].source not in conventions[spec.name]:
                    raise RecordError(
                        f'{place(position, len(questions))}"{spec.name}" can be read in two ways, '
                        "as 01/02/2024 and 1,234 can. Write it as 2024-02-01 or 1234, or name a "
                        "stored source that spells it as this record does."
                    )

    def invalid_fields(self, prepared: pa.RecordBatch) -> list[list[str]]:
        """For each record, the fields that were given something and have no valid value."""
        found: list[list[str]] = [[] for _ in range(len(prepared))]
        for spec in self._served.preparation.fields:
            states = prepared[state_column(spec.name)].to_numpy()
            for position in np.flatnonzero(states & State.INVALID.value).tolist():
                found[position].append(spec.name)
        return found

    def _conventions_for(self, sources: set[str]) -> Conventions:
        """A source that has shown no convention has that of all the others, if they agree."""
        found = {}
        for spec in self._served.preparation.fields_with_conventions:
            known = self._conventions.get(spec.name, {}) if spec.second_convention is None else {}
            usual = set(known.values())
            assumed = dict.fromkeys(sources, usual.pop()) if len(usual) == 1 else {}
            found[spec.name] = assumed | dict(known)
        return found

    def _refuse_own_columns(self, source: str, given: Mapping[str, Any]) -> None:
        """A source that the policy does not list, with a listed one's columns, is misspelled."""
        for listed, own in self._mapped.items():
            if found := sorted(own.intersection(given) - self._read):
                raise RecordError(
                    f'"{found[0]}" is a column of the source "{listed}", but the record names a '
                    f"source that the policy does not list. {suggest(source, self._mapped)}"
                )

    def _own_columns(self, source: str) -> set[str]:
        """Those of a source's columns from which it makes one that a field reads."""
        recipes = mapping.recipes(self._settings, source).items()
        needed = (recipe for name, recipe in recipes if name_key(name) in self._read)
        return {name_key(name) for recipe in needed for name in mapping.columns_of(recipe)}

    def _in_common_columns(self, source: str, given: dict[str, Any]) -> dict[str, Any]:
        """A common column that the record brings stands, where its own columns do not make it."""
        own = self._mapped[source]
        texts: dict[str, Any] = {
            name: value if isinstance(value, LISTS) else value_text(name, value)
            for name, value in given.items()
            if name in own
        }
        try:
            made = (
                mapping.map_record(self._settings, source, texts, wanted=self._read)
                if texts
                else {}
            )
        except MatchlakeError as error:
            raise RecordError(str(error)) from None
        kept = {name: value for name, value in given.items() if name not in self._renamed[source]}
        return kept | {name_key(name): value for name, value in made.items() if value is not None}


def by_name_key(record: object) -> dict[str, Any]:
    if isinstance(record, list):
        raise RecordError("Give one record, as an object (a dict), and not a list.")
    if not isinstance(record, Mapping) or not all(isinstance(name, str) for name in record):
        raise RecordError(
            "A record must be an object (a dict) of column names and their values. "
            'For a pandas frame, give frame.to_dict("records").'
        )
    given = {name_key(name): value for name, value in record.items()}
    if len(given) < len(record):
        raise RecordError("Two columns have the same name but for case or spaces. Keep one.")
    return given


def printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def argument_text(name: str, value: object) -> str:
    """A key, a source or an id, which a caller may also hold as a whole number or a UUID."""
    if isinstance(value, bool) or not isinstance(value, str | Integral | UUID):
        raise RecordError(f"{name} must be text, not {type(value).__name__}.")
    try:
        return f"{value}".encode().decode()
    except ValueError:
        raise RecordError(f"{name} must be valid text.") from None


def place(position: int, count: int) -> str:
    """How a message about one record of a list begins."""
    return f"Record {position + 1} of {count}: " if count > 1 else ""


def _field_value(spec: Field, reading: FieldColumns, record: Mapping[str, Any]) -> Any:
    values = [record.get(name_key(name)) for name in reading.columns]
    column = reading.columns[0]
    if reading.join:
        own = [value_text(*pair, spec) for pair in zip(reading.columns, values, strict=True)]
        values = (
            reading.joined([pa.array([one], pa.string()) for one in own]).to_pylist()
            if any(own)
            else []
        )
    if len(values) == 1 and isinstance(values[0], LISTS) and (reading.is_list or spec.split):
        values = list(values[0])
    texts = [text for value in values if (text := value_text(column, value, spec)) is not None]
    count = (
        len(texts)
        if reading.is_list or not spec.split
        else sum(one.count(spec.split) + 1 for one in texts)
    )
    if count > MAX_VALUES:
        raise RecordError(f'"{column}" holds {count:,} values; the limit is {MAX_VALUES}.')
    return texts if reading.is_list else (spec.split or "").join(texts)


def value_text(column: str, value: Any, spec: Field | None = None) -> str | None:
    if value is None:
        return None
    if isinstance(value, (*LISTS, Mapping, set)):
        raise RecordError(f'"{column}" must be one value here, such as a text or a number.')
    try:
        if type(value) in (str, int):
            text = str(value)
            text.encode()
        else:
            typed = pa.array([value], from_pandas=True)
            text = (field_text(spec, typed) if spec else to_text(typed))[0].as_py()
    except (ValueError, TypeError, OverflowError, pa.ArrowException):
        raise RecordError(f'"{column}" is neither valid text, a number nor a date.') from None
    if text and len(text) > MAX_TEXT_LENGTH:
        raise RecordError(
            f'"{column}" has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}.'
        )
    return text


def _is_filled(value: str | list[str]) -> bool:
    return bool("".join(value).strip())

"""Window keys: the parts that a pass takes from a record, joined."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import VALUE_SEPARATOR
from matching.errors import MatchlakeError
from matching.fields.coordinates import cells
from matching.fields.phonetics import CODES
from matching.fields.text import (
    distinct_by_row,
    distinct_values,
    empty_to_null,
    map_values,
    may_hold,
    remove,
    replace,
)

MAX_KEYS_OF_A_PART = 32
MAX_RUNS_OF_A_VALUE = 128
# In one pass. The keys of its parts multiply; this allows three parts of words, or two of runs.
MAX_KEYS_OF_A_RECORD = MAX_KEYS_OF_A_PART**3

_SEPARATOR = pa.scalar(VALUE_SEPARATOR)
_VOWELS = "aeiouαεηιουωаеиоуыэюяіїє"


def _consonants(values: pa.Array) -> pa.Array:
    # The pattern for all scripts is slow to compile, which a lookup would do for every record.
    others = r"\PL" if pc.string_is_ascii(values).false_count else r"\x00-@\[-`{-\x7f"
    return replace(values, f"[{others}{_VOWELS}]+")


def _first_then_consonants(values: pa.Array) -> pa.Array:
    rest = CHARACTERS["consonants"](pc.utf8_slice_codeunits(values, 1))
    return pc.binary_join_element_wise(pc.utf8_slice_codeunits(values, 0, 1), rest, "")


CHARACTERS: dict[str, Callable[[pa.Array], pa.Array]] = {
    "all": lambda values: values,
    "digits": lambda values: replace(values, r"\D+"),
    "letters": lambda values: replace(values, r"[^\pL\pM]+"),
    "consonants": _consonants,
    "vowels": lambda values: replace(values, f"[^{_VOWELS}]+"),
    "first_then_consonants": _first_then_consonants,
    "initials": lambda values: replace(values, r"(\S)\S+", r"\1"),
}


@dataclass(frozen=True)
class KeyPart:
    column: str
    take: int | None = None
    chars: str = "all"
    repeats: bool = True
    code: str | None = None
    each_token: bool = False
    each_value: bool = False
    grams: int | None = None
    within: float | None = None

    @property
    def several(self) -> bool:
        return self.each_token or self.each_value or bool(self.grams or self.within)

    @property
    def max_keys_of_a_value(self) -> int:
        runs = max(abs(self.take) - self.grams + 1, 1) if self.take and self.grams else math.inf
        words = MAX_KEYS_OF_A_PART if self.each_token else 1
        return words * int(min(runs, MAX_RUNS_OF_A_VALUE) if self.grams else 1)


def window_keys(parts: Sequence[KeyPart], columns: Mapping[str, pa.Array]) -> pa.Array:
    """Each record's key, null where a part is blank; a list of keys if a part yields several."""
    if not any(part.several for part in parts):
        pieces = [_shape(part, _first_value(columns[part.column])) for part in parts]
        return _joined(pieces)
    count = len(columns[parts[0].column])
    shaped = [_shape_several(part, columns[part.column]) for part in parts]
    sizes = [pc.list_value_length(one).fill_null(0).to_numpy() for one in shaped]
    combinations = np.prod(sizes, axis=0, dtype=float)
    if (most := combinations.max(initial=0)) > MAX_KEYS_OF_A_RECORD:
        raise MatchlakeError(f"A window gives one record {too_many_keys(most)}")
    rows, pieces = np.flatnonzero(combinations), []
    for of_part in shaped:
        lists = of_part.take(rows)
        parents = pc.list_parent_indices(lists).to_numpy()
        rows = rows[parents]
        pieces = [piece.take(parents) for piece in pieces] + [lists.flatten()]
    return distinct_by_row(rows, _joined(pieces), count)


def keys_of_record(parts: Sequence[KeyPart], values: Mapping[str, str | None]) -> list[str]:
    columns = {part.column: pa.array([values[part.column]], pa.string()) for part in parts}
    held = window_keys(parts, columns)[0].as_py()
    return held if isinstance(held, list) else [held] if held else []


def too_many_keys(count: float) -> str:
    return (
        f"{count:,.0f} keys, one for each combination of its parts' values, words and runs. The "
        f"limit is {MAX_KEYS_OF_A_RECORD:,}. Give some of the parts a pass of their own."
    )


def show_key(key: str) -> str:
    return key.replace(VALUE_SEPARATOR, "").upper()


def _first_value(values: pa.Array) -> pa.Array:
    """A name may be followed by a birth name, which gives a key only with `each: value`."""
    return replace(values, f"{VALUE_SEPARATOR}.*") if may_hold(values, VALUE_SEPARATOR) else values


def _joined(pieces: list[pa.Array]) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, _SEPARATOR) if pieces[1:] else pieces[0]


def _shape(part: KeyPart, values: pa.Array) -> pa.Array:
    if values.null_count == len(values):
        return values
    if part.chars == "all" and part.repeats and not part.code:
        return _shape_each(part, values)  # Cheaper than finding the distinct values.
    distinct, spread = distinct_values(values)
    return spread(_shape_each(part, distinct))


def _shape_each(part: KeyPart, values: pa.Array) -> pa.Array:
    shaped = CHARACTERS[part.chars](values)
    if part.code:
        shaped = map_values(shaped, CODES[part.code])
    shaped = remove(shaped, " ")
    if not part.repeats:
        shaped = map_values(shaped, lambda text: re.sub(r"(.)\1+", r"\1", text))
    if part.take:
        start, stop = (0, part.take) if part.take > 0 else (part.take, None)
        shaped = pc.utf8_slice_codeunits(shaped, start, stop)
    return empty_to_null(shaped)


def _shape_several(part: KeyPart, values: pa.Array) -> pa.Array:
    if part.each_token:
        values = pc.replace_substring(values, " ", VALUE_SEPARATOR)
    lists = pc.split_pattern(values, VALUE_SEPARATOR)
    if part.each_token:
        lists = pc.list_slice(lists, 0, MAX_KEYS_OF_A_PART)
    rows = np.repeat(np.arange(len(values)), pc.list_value_length(lists).fill_null(0).to_numpy())
    keys = _shape(part, lists.flatten())
    if part.grams:
        owners, keys = _runs(keys, part.grams)
        rows = rows[owners]
    elif part.within:
        owners, keys = cells(keys, part.within)
        rows = rows[owners]
    return distinct_by_row(rows, keys, len(values))


def _runs(texts: pa.Array, size: int) -> tuple[np.ndarray, pa.Array]:
    """Every run of so many characters, and the text that it is from. A shorter text is one run."""
    counts = pc.utf8_length(texts).fill_null(0).to_numpy() - size + 1
    owners = np.arange(len(texts))
    found, runs = [], []
    for start in range(np.clip(counts.max(initial=1), 1, MAX_RUNS_OF_A_VALUE)):
        found.append(owners)
        runs.append(pc.utf8_slice_codeunits(texts, start, start + size))
        longer = counts[owners] > start + 1
        owners, texts = owners[longer], texts.filter(longer)
    return np.concatenate(found), pa.concat_arrays(runs)

"""Comparing whole addresses part by part, so that only a street's name can have a typing error."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from matching.fields.addresses import AddressGrammar
from matching.fields.grammar import Parse, grammar_for
from matching.fields.locales import Locales
from matching.fields.streets import StreetGrammar
from matching.fields.text import empty_to_null, replace

_SLIP, _OTHER_NAME, _DOUBTFUL = 0.94, 0.8, 0.7
# A place with no street is shared by too many.
_NO_STREET = 0.6
# What a part multiplies the similarity by where only one address has it, and where the two differ.
_FACTORS = {
    "direction": (0.97, 0),
    "type": (0.98, _DOUBTFUL),
    "marks": (_DOUBTFUL, 0),
    "addition": (0.97, _DOUBTFUL),
    "box": (0.98, 0),
    "house": (0.99, _DOUBTFUL),
}
_ONE_UNIT = 0.97
# The least length at which a name can differ by one edit, or by two, and still be the same name.
_ONE_EDIT, _TWO_EDITS = 5, 10


class _Part:
    def __init__(self, texts: pa.Array) -> None:
        encoded = empty_to_null(texts).dictionary_encode()
        self.codes: np.ndarray = encoded.indices.fill_null(-1).to_numpy()
        self.texts = texts

    def count(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """How many of the two addresses have it."""
        return np.asarray((self.codes[i] >= 0) * 1 + (self.codes[j] >= 0))

    def equal(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        return np.asarray((self.codes[i] == self.codes[j]) & (self.codes[i] >= 0))

    def factor(
        self,
        i: np.ndarray,
        j: np.ndarray,
        if_one: float | np.ndarray,
        if_unequal: float | np.ndarray,
    ) -> np.ndarray:
        unequal = np.where(self.count(i, j) == 1, if_one, if_unequal)
        return np.where(self.codes[i] == self.codes[j], 1, unequal)

    def likeness(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Of names. Larch and March are two names, since a slip is seldom in the first letter."""
        left, right = self.texts.take(i), self.texts.take(j)
        edits = process.cpdist(left.to_pylist(), right.to_pylist(), scorer=OSA.distance)
        length = np.maximum(*(pc.utf8_length(side).to_numpy() for side in (left, right)))
        same_start = pc.equal(*(pc.utf8_slice_codeunits(side, 0, 1) for side in (left, right)))
        allowed = (length >= _ONE_EDIT) * 1 + (length >= _TWO_EDITS)
        return np.select(
            [edits == 0, (edits <= allowed) & same_start.to_numpy(zero_copy_only=False)],
            [1, _SLIP],
            np.minimum(1 - edits / np.maximum(length, 1), _OTHER_NAME),
        )


def whole_addresses(
    values: np.ndarray, field_type: str, locales: Locales
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    grammar = grammar_for(StreetGrammar if field_type == "street" else AddressGrammar, locales)
    parse = Parse(grammar, pa.array(values, pa.string()))
    names = (*_FACTORS, "number", "unit", "stem", "name", "city", "region")
    parts = {name: _Part(parse.part(name)) for name in names}
    number, unit, stem, city = (parts[name] for name in ("number", "unit", "stem", "city"))
    postal_code = _Part(pc.utf8_ltrim(parse.part("postal_code"), "0"))
    # 18D is also flat D of number 18; Suite 300 is also Floor 3, Suite 300.
    door = _Part(
        replace(pc.binary_join_element_wise(number.texts, unit.texts, "-"), r"-(\D|$)", r"\1")
    )
    innermost = _Part(replace(unit.texts, r"^\w+-(\d{3,})$", r"\1"))
    is_plain = innermost.texts.to_numpy(False) == unit.texts.to_numpy(False)
    # Where no comma ends the street, a city's first word may have been taken for the street's.
    line = _Part(
        pc.utf8_trim(pc.binary_join_element_wise(parts["name"].texts, city.texts, " "), " ")
    )

    def of_door(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        same_house = parts["house"].equal(i, j)
        of_number = number.factor(i, j, np.where(same_house, _ONE_UNIT, _DOUBTFUL), 0)
        same_unit = innermost.equal(i, j) & (is_plain[i] | is_plain[j])
        of_unit = unit.factor(i, j, _ONE_UNIT, same_unit * _ONE_UNIT)
        unnumbered = np.where(number.count(i, j) == 0, parts["house"].factor(i, j, _DOUBTFUL, 0), 1)
        return np.where(door.equal(i, j), 1, of_number * of_unit) * unnumbered

    def of_street(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        found = np.where(parts["name"].count(i, j) == 0, _NO_STREET, stem.likeness(i, j))
        for name, factors in _FACTORS.items():
            found = found * parts[name].factor(i, j, *factors)
        return np.where(line.equal(i, j) & ~parts["name"].equal(i, j), _SLIP, found)

    def of_place(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        same_city = (city.count(i, j) == 2) & (city.likeness(i, j) >= _SLIP)
        by_city = np.where((city.count(i, j) == 2) & ~same_city & ~line.equal(i, j), 0, 1)
        by_name = by_city * parts["region"].factor(i, j, 1, 0)
        by_code = np.where(postal_code.equal(i, j), 1, _DOUBTFUL * same_city * by_name)
        return np.where(postal_code.count(i, j) == 2, by_code, by_name)

    def similarity(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        i, j = np.broadcast_arrays(i, j)
        left, right = i.ravel(), j.ravel()
        found = of_door(left, right).astype(np.float64)
        left, right = left[found > 0], right[found > 0]
        if len(left):
            found[found > 0] *= of_street(left, right) * of_place(left, right)
        return np.where(i == j, 1.0, found.round(6).reshape(i.shape))

    return similarity

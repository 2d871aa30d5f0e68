"""Distinct texts to standard values, by a field's type and options; and which are placeholders."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.fields import countries, phones
from matching.fields.companies import CompanyGrammar
from matching.fields.grammar import VALUE, Grammar, Parse, grammar_for
from matching.fields.locales import Locales, knowledge
from matching.fields.names import ORGANISATION
from matching.fields.placeholders import DEFAULT_DATES
from matching.fields.scripts import transliterate
from matching.fields.spec import Field, State
from matching.fields.standardizers import DATE_PARTS, FIELD_TYPES, WITH_COUNTRY
from matching.fields.stock_names import stock_name
from matching.fields.text import as_mask, empty_to_null, fold, matches, not_word, replace

# How spreadsheets keep a cell from being read as a number: '0123 and ="0123".
_KEPT_AS_TEXT = r"""^(?:['`] *|="([^"]*)"$)"""
_CONTROLS = bytes(range(0x20)).decode()


@dataclass(frozen=True)
class Standardized:
    """`values` is null where a text has none. `part` gives a part of each by the part's name."""

    folded: pa.Array
    values: pa.Array
    states: np.ndarray
    part: Callable[[str], pa.Array]


def standardize(spec: Field, texts: pa.Array, second: bool) -> Standardized:
    """`texts` has no nulls. `second` reads the day first, or a decimal comma."""
    texts = transliterate(texts) if spec.transliterate else texts
    folded = replace(pc.utf8_trim_whitespace(fold(texts)), _KEPT_AS_TEXT, r"\1", needs="'`=")
    states = np.zeros(len(texts), np.int8)
    if spec.kind.grammar:
        part = _parse(spec.type, spec.locales, texts)
        return Standardized(folded, empty_to_null(part(VALUE)), states, part)
    clean = replace(folded, r"[\x00-\x1f]+", " ", needs=_CONTROLS)
    if spec.kind.with_country:
        whole = empty_to_null(spec.kind.with_country(clean))
        parts = {WITH_COUNTRY: whole, "country": replace(whole, " ?[^ ]+$")}
        return Standardized(folded, replace(whole, "^.. "), states, parts.__getitem__)
    if spec.kind.read:
        values = _read(spec, clean, second, states)
    else:
        values = empty_to_null(_plain_values(spec, clean))
    return Standardized(
        folded, values, states, lambda name: pc.utf8_slice_codeunits(values, *DATE_PARTS[name])
    )


def are_placeholders(spec: Field, found: Standardized) -> np.ndarray:
    """Judged both as written and as standardized, so that "Mr. Unknown" is one too."""
    pattern = f"^(?:{spec.kind.placeholders})$"
    blank = matches(found.folded, rf"{pattern}|^(?:{not_word(found.folded)})?$")
    if not found.values.equals(found.folded):
        changed = as_mask(pc.not_equal(found.folded, found.values))
        if changed.all():
            blank = blank | matches(found.values, pattern)
        else:
            blank[changed] |= matches(found.values.filter(changed), pattern)
    if spec.kind.listed_placeholders:
        blank |= as_mask(pc.is_in(found.values, _listed_placeholders(spec.type, spec.locales)))
    if spec.kind.listed_placeholders == "no_names":
        blank |= _are_stock_names(spec, found)
    if spec.past:
        blank |= as_mask(pc.is_in(found.values, pa.array(DEFAULT_DATES)))
    return blank


def _are_stock_names(spec: Field, found: Standardized) -> np.ndarray:
    """Newborn Care Ltd is a company, and no child."""
    stock = matches(found.values, stock_name(spec.locales))
    if stock.any() and spec.type in ("name", "company"):
        firm = found.part("organisation" if spec.type == "name" else "name")
        stock &= ~as_mask(pc.and_(pc.not_equal(firm, ""), pc.not_equal(firm, found.values)))
    return stock


def this_year() -> int:
    """The last year that a date in the `past` can have."""
    return datetime.now(timezone.utc).year


def _parse(type_name: str, locales: Locales, texts: pa.Array) -> Callable[[str], pa.Array]:
    kind = FIELD_TYPES[type_name]
    assert kind.grammar
    grammar = grammar_for(kind.grammar, locales)
    if type_name in ("given_name", "surname"):
        return _parse_but_lone_words(grammar, texts)
    parse = Parse(grammar, texts)
    if "kind" not in kind.parts:
        return parse.part
    is_organisation = pc.equal(parse.part("kind"), ORGANISATION)
    if not is_organisation.true_count:
        return parse.part
    company = Parse(grammar_for(CompanyGrammar, locales), texts.filter(is_organisation))
    of_company = {VALUE: VALUE, "family": "name", "organisation": "name"}

    def part(name: str) -> pa.Array:
        if name not in of_company:
            return parse.part(name)
        return pc.replace_with_mask(
            parse.part(name), is_organisation, company.part(of_company[name])
        )

    return part


def _parse_but_lone_words(grammar: Grammar, texts: pa.Array) -> Callable[[str], pa.Array]:
    """Most given names and surnames are one word that no list has, and such a word is itself."""
    lowered = pc.ascii_lower(texts)
    is_listed = pc.is_in(lowered, grammar.listed_words)
    others = pc.or_(pc.invert(pc.ascii_is_alpha(texts)), is_listed)
    parse = Parse(grammar, texts.filter(others)) if others.true_count else None

    def part(name: str) -> pa.Array:
        plain = lowered if name in (VALUE, "name") else pa.nulls(len(texts), pa.string())
        return pc.replace_with_mask(plain, others, parse.part(name)) if parse else plain

    return part


@lru_cache(maxsize=64)
def _listed_placeholders(type_name: str, locales: Locales) -> pa.Array:
    listed = knowledge(locales)[FIELD_TYPES[type_name].listed_placeholders or ""]
    return _parse(type_name, locales, pa.array(list(listed), pa.string()))(VALUE)


def _plain_values(spec: Field, folded: pa.Array) -> pa.Array:
    if spec.type == "phone" and (spec.region or spec.region_from):
        return phones.regional_phone(folded, spec.region or "")
    assert spec.kind.standardize
    values = spec.kind.standardize(folded)
    if spec.type == "country":
        return countries.country_codes(values, spec.locales)
    return countries.restore_zeros(values, spec.region) if spec.region else values


def _both_readings(spec: Field, folded: pa.Array) -> list[pa.Array]:
    def read(texts: pa.Array) -> list[pa.Array]:
        assert spec.kind.read
        both = [spec.kind.read(text) for text in texts.to_pylist()]
        return [pa.array([pair[side] for pair in both], pa.string()) for side in (0, 1)]

    if not spec.kind.shortcut or len(folded) == 1:
        return read(folded)
    known = spec.kind.shortcut(folded)
    rest = known.is_null()
    return [pc.replace_with_mask(known, rest, side) for side in read(folded.filter(rest))]


def _read(spec: Field, folded: pa.Array, second: bool, states: np.ndarray) -> pa.Array:
    """Dates or numbers. Where no convention is declared, notes in `states` which can read each."""
    first, other = _both_readings(spec, folded)
    if spec.past:
        first, other = _in_the_past(folded, first), _in_the_past(folded, other)
    if spec.second_convention is not None:
        return other if second else first
    if first.equals(other):
        return first
    states[as_mask(pc.and_(first.is_valid(), other.is_null()))] = State.FIRST_ONLY
    states[as_mask(pc.and_(first.is_null(), other.is_valid()))] = State.SECOND_ONLY
    states[as_mask(pc.not_equal(first, other))] = State.AMBIGUOUS
    return pc.coalesce(other, first) if second else pc.coalesce(first, other)


def _in_the_past(folded: pa.Array, dates: pa.Array) -> pa.Array:
    """A future year of two digits is of the century before, and one of four is no date."""
    future = pc.greater(dates, f"{this_year()}-12-31").fill_null(False)
    if not future.true_count:
        return dates
    pairs = zip(folded.filter(future).to_pylist(), dates.filter(future).to_pylist(), strict=True)
    earlier = [
        None if date[:4] in text else f"{int(date[:4]) - 100}{date[4:]}" for text, date in pairs
    ]
    return pc.replace_with_mask(dates, future, pa.array(earlier, pa.string()))

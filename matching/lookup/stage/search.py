"""What a typed text asks for, once it is standardized as the records' values are."""

import string
from collections.abc import Sequence

import pyarrow as pa

from matching.fields.spec import Field
from matching.fields.values import standard_values
from matching.lookup.search_keys import Sought, searchable
from matching.lookup.stage.list_search import grouped
from matching.lookup.stage.rows import Containing
from matching.lookup.stage.shapes import VALUE_EDGE, WORDS


def contact_fields(fields: Sequence[Field]) -> list[Field]:
    return [spec for spec in searchable(fields) if spec.type in ("email", "phone")]


def contact_keys(fields: Sequence[Field], text: str) -> list[str]:
    """Where the lookup's search would seek the text, as an e-mail address or a phone number."""
    found = set()
    for spec in contact_fields(fields):
        (_, keys), _ = Sought(spec.name, spec).keys(lambda _: pa.array([text]))
        if any(_keeps_most_of(text, key) for key in keys.to_pylist()):
            found.update(grouped(spec, keys).to_pylist())
    return sorted(found)


def text_conditions(fields: Sequence[Field], text: str) -> list[Containing]:
    """The most exact first: the text as one whole value, its words whole, its words in part.

    Nobody says which field a word belongs to, so each is sought as every field would spell it.
    """
    words = [word for word in text.split() if any(map(str.isalnum, word))] or text.split()
    if not words:
        return []
    whole, *terms = _spellings(fields, (text, *words))
    return [
        Containing(WORDS, [[f"{VALUE_EDGE}{one}{VALUE_EDGE}" for one in whole]]),
        Containing(WORDS, [[f" {one} " for one in term] for term in terms]),
        Containing(WORDS, terms),
    ]


def _spellings(fields: Sequence[Field], texts: tuple[str, ...]) -> list[list[str]]:
    standard = [standard_values(field, texts) for field in fields]
    bare = [text.strip(string.punctuation) for text in texts]
    return [
        sorted({one.lower() for one in spellings if one and _keeps_most_of(spellings[0], one)})
        for spellings in zip(texts, bare, *standard, strict=True)
    ]


def _keeps_most_of(text: str, spelling: str) -> bool:
    """A phone field reads "nobody7" as "7", which would find strangers."""
    return 2 * sum(map(str.isalnum, spelling)) >= sum(map(str.isalnum, text))

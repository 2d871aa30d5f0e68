"""What a typed text asks for, once it is standardized as the records' values are."""

import string
from collections.abc import Sequence

from matching.fields.spec import Field
from matching.fields.values import standard_values
from matching.lookup.stage.rows import Containing
from matching.lookup.stage.shapes import VALUE_EDGE, WORDS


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

"""Columns of consent, death and blocking: which they are, and which of their values must win."""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.fields.headers import Header
from matching.fields.locales import Locales
from matching.fields.phrases import may_hold, pattern, plain_words, start_with
from matching.fields.placeholders import NO_DATE
from matching.fields.text import as_mask, fold, matches, replace
from matching.fields.value_text import to_text
from matching.golden.members import Members
from matching.golden.recipe import Restriction, Step

LABEL = "most_restrictive"
YES, NO = "yes", "no"
# The types of the fields that may read a flag, a status or a date of death.
MAY_RESTRICT = ("text", "identifier", "date", "integer")

_MAX_CHARACTERS_READ = 64


class Answer(IntEnum):
    """What a value says. From `UNDELIVERABLE` on, the higher is the more restrictive."""

    BLANK = 0
    OTHER = 1
    CONSENT = 2
    YES = 3
    NO = 4
    UNDELIVERABLE = 5
    REFUSAL = 6
    DEATH = 7


@lru_cache(maxsize=1024)
def restriction_of(name: str, locales: Locales = ()) -> Restriction:
    """What a header says. One that says nothing still lets a value such as "deceased" win."""
    header = Header(name, locales)
    is_about_mail = header.has("mailings") and header.has_only("mailings", "channels", "negations")
    is_sure = is_about_mail or header.has("consents")
    is_flag = header.has_only("channels", "stops")
    is_stopped = header.has("stops") and (is_flag or header.has("consents", "mailings"))
    answer = None
    if header.has("deaths", "refusals"):
        answer, is_sure = NO if header.denies("deaths", "refusals", at_once=True) else YES, True
    elif (
        is_stopped
        or header.has("undeliverable")
        or header.denies("consents", "mailings", "channels")
    ):
        answer = YES
    elif header.has("consents", "mailings") or (is_flag and header.has("channels")):
        answer = NO
    is_status = bool(answer) or is_flag
    return Restriction((answer,) if answer else (), locales, is_sure, is_status)


def answers(texts: pa.Array, locales: Locales = (), is_status: bool = True) -> np.ndarray:
    """An `Answer` for each text. Words such as "hold" refuse only in a column of statuses."""
    short = _beginnings(texts)
    plain = plain_words(replace(replace(short, "[✓✔☑✅]", YES), r"[.,]0+$"))

    def is_one_of(section: str) -> np.ndarray:
        return matches(plain, f"^{pattern(locales, section)}$")

    is_no = is_one_of("no_words")
    is_blank = matches(pc.utf8_trim_whitespace(fold(short)), f"^(?:{NO_DATE})$")
    found = {
        Answer.BLANK: (is_blank | as_mask(pc.equal(plain, ""))) & ~is_no,
        Answer.CONSENT: is_one_of("consents"),
        Answer.DEATH: start_with(plain, locales, "deaths"),
        Answer.REFUSAL: start_with(plain, locales, "refusals") | is_one_of("stops") & is_status,
        Answer.UNDELIVERABLE: start_with(plain, locales, "undeliverable"),
        Answer.YES: is_one_of("yes_words"),
        Answer.NO: is_no | start_with(plain, locales, "negations"),
    }
    return np.select(list(found.values()), list(found), Answer.OTHER)


def restricts(restriction: Restriction, texts: Sequence[str | None]) -> np.ndarray:
    """Which of one column's values are refusals, blocks or deaths."""
    return _ranks(restriction, pa.array(texts, pa.string()), np.zeros(len(texts))) > 0


def winners(members: Members, step: Step) -> np.ndarray:
    """The row of the most restrictive value, for each cluster of several that has one."""
    return _most_restrictive(members, step, members.has_company)


def came_since(
    members: Members, step: Step, rows: np.ndarray, values: pa.Array, seen: list[tuple[str, ...]]
) -> np.ndarray:
    """For overrides at `rows`: whether a stricter value has come, which the steward did not see."""
    assert step.restriction
    is_overridden = np.isin(members.cluster, members.cluster[rows])
    strictest = _most_restrictive(members, step, is_overridden)
    now = members.one_each(members[step.operand.text], strictest).take(members.cluster[rows])
    both = pa.concat_arrays([now, to_text(values)])
    of_now, of_override = np.split(_ranks(step.restriction, both, np.arange(len(both))), 2)
    is_new = [text not in known for text, known in zip(now.to_pylist(), seen, strict=True)]
    return np.asarray((of_now > of_override) & is_new)


def _most_restrictive(members: Members, step: Step, is_wanted: np.ndarray) -> np.ndarray:
    assert step.restriction
    rows = members.in_order(step.order)
    rows = rows[is_wanted[rows] & ~members.flags(step.operand.blank)[rows]]
    texts = members[step.operand.text].take(rows)
    if not step.restriction.is_status:
        encoded = _beginnings(texts).dictionary_encode()
        sections = "deaths", "refusals", "undeliverable"
        found = may_hold(encoded.dictionary, step.restriction.locales, *sections)
        found = found[encoded.indices.to_numpy()]
        rows, texts = rows[found], texts.filter(found)
    if not len(rows):
        return rows
    clusters = members.cluster[rows]
    ranks = _ranks(step.restriction, texts, clusters)
    highest_first = np.lexsort((-ranks, clusters))
    return members.firsts(rows[highest_first[ranks[highest_first] > 0]])


def _ranks(restriction: Restriction, texts: pa.Array, clusters: np.ndarray) -> np.ndarray:
    """Higher for the more restrictive, and 0 for a value that restricts nothing."""
    encoded = texts.fill_null("").dictionary_encode()
    distinct, places = encoded.dictionary, encoded.indices.to_numpy()
    said = answers(distinct, restriction.locales, restriction.is_status)[places]
    listed = pa.array(restriction.values, pa.string())
    refusing = np.intersect1d(answers(listed, restriction.locales), [Answer.YES, Answer.NO])
    refuses, is_other = np.isin(said, refusing), said == Answer.OTHER
    if not restriction.is_sure:
        # Beside an address or a count, "no" and 0 are not answers.
        refuses &= ~np.isin(clusters, clusters[is_other])
    place = pc.index_in(_spelled(distinct), _spelled(listed)).fill_null(-1).to_numpy()[places]
    lowest_first = [
        # A date of death, or a code for the reason of a block.
        is_other & bool(restriction.is_sure and len(refusing)),
        said == Answer.UNDELIVERABLE,
        refuses,
        said == Answer.REFUSAL,
        *((place == n) & ~np.isin(said, refusing) for n in reversed(range(len(listed)))),
        said == Answer.DEATH,
    ]
    return np.asarray(np.max([holds * n for n, holds in enumerate(lowest_first, 1)], axis=0))


def _beginnings(texts: pa.Array) -> pa.Array:
    return pc.utf8_slice_codeunits(texts.fill_null(""), 0, _MAX_CHARACTERS_READ)


def _spelled(texts: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(fold(texts))

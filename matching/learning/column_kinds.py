"""What a column holds, judged from its values, with its header as a hint.

Every kind needs a sign of its own. A column that shows none is text.
"""

from collections.abc import Mapping

import pandas as pd

from matching.fields.values import Field, standard_values
from matching.learning.column_values import UNSPACED, ColumnValues
from matching.learning.vocabulary import LEGAL_FORM, STREET_WORD, header_hint

# Real columns hold some rubbish, so a shape has to fit only most values.
MOST = 0.6
# The lists of words are short, so finding one of them in this share of the values says much.
MANY = 0.25
# A stricter share, for signs that other kinds of column often show too.
_ALL_BUT_A_FEW = 0.8
# A column that tells less, as one of about twenty even values does, only sorts records into groups.
CATEGORY_BITS = 4.5
# A village has few names, and so has Korea; but even there they tell more than this.
_NAME_BITS = 2.5
# An address or a name has at most so many words, on average.
_ADDRESS_WORDS, _NAME_WORDS = 12, 4.5
# A place or a trade is a word or two, and its errors are those of typing. Longer text is reworded.
_WORD_LENGTH = 20
# Dates of birth spread over more years than those of orders or sign-ups, even without this
# share of outliers at either end.
_YEARS_OF_BIRTHS, _OUTLIERS = 15, 0.05
# Years, ages and days take few values. Among more, a neighbouring number is no likelier an error.
_MOST_COUNTS = 200

MIDNIGHT = r"(?:[ t]00:00(?::00)?(?:\.0+)?z?)?"
DATE = (
    r"(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?"
    r"|(?:1[6-9]|20)\d\d(?:0\d|1[0-2])[0-3]\d"
    r"|\d\d?[- .]+[a-z]{3,9}[- ,.]+\d{4}|[a-z]{3,9}[ .]+\d\d?,? \d{4})"
)
_PHONE = r"\+?(?:[-(). /]*\d){7,15}(?: ?(?:x|ext\.?) ?\d+)?"
_DIALLED = r"[+(].*|(?=.*\d[-. /]\d)(?:\D*\d){10,11}"
# A whole number that ends in ".0" is as likely a code that went through a spreadsheet.
_FRACTION = r"[-+]?[$€£¥]? ?\d+(?:[,. ]\d{3})*(?!\.0$)(?:[.,]\d\d?|\.\d{4,}) ?[$€£¥%]?"
_NUMERIC = r"[-+$€£¥%\d,. e]+"
_COUNT = r"[1-9]\d{0,3}(?:\.0)?"
_LETTER = r"[^\W\d_]"
_LETTERS = rf"(?:{_LETTER}[-'.]*)+"
_HOUSE = r"\d{1,5} ?[a-z]?"
_NUMBERED_STREET = rf"{_HOUSE},?(?: {_LETTERS}){{1,4}}|(?:{_LETTERS},? ){{1,4}}{_HOUSE}"
# A one-line address goes on, after a comma or with a postal code, beyond its street.
_WITH_PLACE = r"\d.*,.*\w{4}.*,|\d.*\D\d{4,5}\b|\d.*\b\d[a-z]{2}$"
_CODE = rf"(?=.*\d)(?!.*{_LETTER}{{4}}).{{1,30}}|[a-z]*\d[-a-z\d]*"
_NAME = rf"{_LETTERS}(?:,? {_LETTERS}){{0,4}}"


def kind_of(header: str, values: ColumnValues) -> str:
    """A field type, or `category` or `word`, which are short texts."""
    hint = header_hint(header)
    return (
        _patterned_kind(hint, values)
        or _named_kind(hint, values)
        or _numbered_kind(hint, values)
        or text_kind(values)
    )


def text_kind(values: ColumnValues) -> str:
    if values.bits < CATEGORY_BITS and values.mean_length < _WORD_LENGTH:
        return "category"
    is_short = values.mean_length < _WORD_LENGTH and values.mean_words < 2
    return "word" if is_short and values.containing(UNSPACED) < MANY else "text"


def with_names(kinds: Mapping[str, str], values: Mapping[str, ColumnValues]) -> dict[str, str]:
    """Finds the columns of people's names that no header names, by comparing all that could be."""
    kinds = dict(kinds)
    open_names = [
        name
        for name, kind in kinds.items()
        if kind in ("word", "text") and _is_like_names(values[name])
    ]

    def known(name: str, end: int = 0) -> float:
        return values[name].given_name_share(end) * values[name].filled

    def take(kind: str, scores: Mapping[str, float], least: float) -> None:
        best = max(sorted(scores), key=scores.__getitem__, default=None)
        if best and scores[best] > least and not {kind, "name", "full_name"} & set(kinds.values()):
            kinds[best] = kind
            open_names.remove(best)

    # "Jose Antonio" has a known name at both ends; a whole name has one at either.
    # Whole names that mix "Ann Lee" with "Lee, Ann" have too, but nearly all have several words.
    short = [name for name in open_names if values[name].containing(" ") < _ALL_BUT_A_FEW]
    take("given_name", {name: min(known(name), known(name, -1)) for name in short}, MANY)
    if "given_name" in kinds.values():
        take("surname", {name: _like_surnames(values[name]) for name in open_names}, MANY)
    else:
        whole = [name for name in open_names if values[name].containing(" ") > MOST]
        signs = {name: max(known(name), known(name, -1)) for name in whole}
        if "company" not in kinds.values():
            signs = {name: sign + _has_details(name, kinds, values) for name, sign in signs.items()}
        take("name", signs, MANY)
    return kinds


def spans_lifetimes(dates: pd.Series) -> bool:
    """Whether dates can be those of birth, rather than of an order or a sign-up."""
    for end in (dates.str[:4], dates.str[-4:]):
        years = pd.to_numeric(end[end.str.fullmatch(r"[12]\d{3}")])
        if len(years) > MOST * len(dates):
            return years.quantile(1 - _OUTLIERS) - years.quantile(_OUTLIERS) > _YEARS_OF_BIRTHS
    return True


def _patterned_kind(hint: str | None, values: ColumnValues) -> str | None:
    if values.containing(r"\w@\w") > MOST and values.mean_words < _ADDRESS_WORDS / 2:
        return "email"
    if values.matching(DATE + MIDNIGHT) > MOST:
        return "date"
    if values.matching(_FRACTION) > MANY and values.matching(_NUMERIC) > MOST:
        return "decimal"
    if values.bits < CATEGORY_BITS + 1 and _share_of_countries(values) > _ALL_BUT_A_FEW:
        return "country"
    is_dialled = hint == "phone" or (hint is None and values.matching(_DIALLED) > MOST)
    return "phone" if is_dialled and values.matching(_PHONE) > MOST else None


def _named_kind(hint: str | None, values: ColumnValues) -> str | None:
    is_named = hint in ("given_name", "surname") and values.bits > _NAME_BITS
    if values.mean_words > _ADDRESS_WORDS or (text_kind(values) == "category" and not is_named):
        return None
    has_words = values.containing(f"{_LETTER}{{3}}|{UNSPACED}") > MOST
    if has_words and hint in ("given_name", "surname", "full_name", "company"):
        return "name" if hint == "full_name" else hint
    is_numbered = values.containing(r"\d") > MANY or values.mean_words < _NAME_WORDS
    if is_numbered and values.containing(STREET_WORD.pattern) > MANY:
        return "address" if values.containing(_WITH_PLACE) > MOST else "street"
    if has_words and values.matching(_NUMBERED_STREET) > MOST:
        return "street"
    return "company" if values.words.str.join(" ").str.contains(LEGAL_FORM).mean() > MANY else None


def _numbered_kind(hint: str | None, values: ColumnValues) -> str | None:
    if values.matching(_CODE) <= MOST:
        return None
    if hint == "postal_code":
        return hint
    if values.matching(_COUNT) > MOST and len(values.counts) <= _MOST_COUNTS:
        return "integer"
    return "category" if values.bits < CATEGORY_BITS else "identifier"


def _share_of_countries(values: ColumnValues) -> float:
    """Of the distinct values and of all, the lesser: many states' codes are countries' too."""
    names = standard_values(Field("country", "country"), tuple(values.counts.index))
    known = pd.notna(names) & ~values.counts.index.str.isdigit()
    return min(known.mean(), values.counts[known].sum() / values.counts.sum())


def _is_like_names(values: ColumnValues) -> bool:
    """A few words of letters, of which the first and the last each take many values."""
    if values.matching(_NAME) <= MOST or values.mean_words > _NAME_WORDS:
        return False
    return all(ColumnValues(values.words.str[end]).bits > CATEGORY_BITS - 1 for end in (0, -1))


def _like_surnames(values: ColumnValues) -> float:
    """Against places, surnames have an even number of words, and some are given names too."""
    evenness = values.words.str.len().value_counts(normalize=True).max()
    known = values.given_name_share(0)
    return values.filled * (evenness + known) if known < MOST else 0


def _has_details(name: str, kinds: Mapping[str, str], values: Mapping[str, ColumnValues]) -> bool:
    """Whether the table has dates of birth, or mailboxes that are named after these words."""
    for other, kind in kinds.items():
        if kind == "date" and spans_lifetimes(values[other].text):
            return True
        if kind == "email":
            boxes = values[other].text.str.partition("@")[0]
            rows = zip(*values[name].words.align(boxes, join="inner"), strict=True)
            held = [any(word in box for word in words if len(word) > 2) for words, box in rows]
            if sum(held) > MANY * len(held):
                return True
    return False

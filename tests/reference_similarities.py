"""Each comparison and key part from its definition, one value at a time, without rapidfuzz."""

import math
import re
from datetime import date
from fractions import Fraction
from functools import cache
from itertools import groupby

import jellyfish
from dateutil.relativedelta import relativedelta
from doublemetaphone import doublemetaphone
from nicknames import NickNamer

VOWELS = "aeiouаеиоуыэюя"
ENCODERS = {
    "soundex": jellyfish.soundex,
    "metaphone": jellyfish.metaphone,
    "nysiis": jellyfish.nysiis,
    "double_metaphone": lambda word: doublemetaphone(word)[0],
    "alternate": lambda word: doublemetaphone(word)[1] or doublemetaphone(word)[0],
}
NICKNAMES = NickNamer()


def sound(code, text):
    def of_word(word):
        return ENCODERS[code](word) if word.isascii() and word.isalpha() else ""

    return " ".join(of_word(word) or word for word in text.split(" "))


def key_piece(part, text):
    def is_consonant(letter):
        return letter.isalpha() and letter not in VOWELS

    text = "".join(
        {
            "all": text,
            "digits": filter(str.isdigit, text),
            "letters": filter(str.isalpha, text),
            "consonants": filter(is_consonant, text),
            "vowels": (letter for letter in text if letter in VOWELS),
            "first_then_consonants": [text[0], *filter(is_consonant, text[1:])],
            "initials": " ".join(word[0] for word in text.split()),
        }[part.chars]
    )
    text = (sound(part.code, text) if part.code else text).replace(" ", "")
    if not part.repeats:
        text = "".join(letter for letter, _ in groupby(text))
    if part.take:
        text = text[: part.take] if part.take > 0 else text[part.take :]
    return text


def terms(text, grams):
    if not grams:
        return set(text.split())
    return {f" {text} "[start : start + grams] for start in range(len(text) + 3 - grams)}


@cache
def edit_distance(a, b, replacing=1, swapping=math.inf):
    table = [[i + j if not i * j else 0 for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i, x in enumerate(a, 1):
        for j, y in enumerate(b, 1):
            costs = [table[i - 1][j] + 1, table[i][j - 1] + 1]
            costs.append(table[i - 1][j - 1] + (x != y) * replacing)
            if min(i, j) > 1 and (x, y) == (b[j - 2], a[i - 2]):
                costs.append(table[i - 2][j - 2] + swapping)
            table[i][j] = min(costs)
    return table[-1][-1]


def shared_share(a, b):
    return 1 - edit_distance(a, b, replacing=2) / (len(a) + len(b))


def token_set(a, b):
    a, b = set(a.split()), set(b.split())
    common = sorted(a & b)
    both, left, right = (" ".join(common + sorted(own)) for own in ((), a - b, b - a))
    return max(shared_share(left, right), shared_share(both, left), shared_share(both, right))


def of_terms(using, a, b, grams, weight_of):
    left, right = (terms(text, grams or (2 if using == "ngram" else None)) for text in (a, b))
    if not left & right:
        return 0
    if using == "ngram":
        return 2 * len(left & right) / (len(left) + len(right))
    if using == "containment":
        return len(left & right) / min(len(left), len(right))
    common, left, right = (
        sum(weight_of(term) ** 2 for term in own) for own in (left & right, left, right)
    )
    return common / math.sqrt(left * right)


def codes_held(a, b):
    words, others = (re.findall("[a-z0-9]+", text) for text in (a, b))
    codes = {word for word in words if 4 <= len(word) <= 24 and not word.isalpha()}
    runs = ["".join(others[at : at + 3]) for at in range(len(others))]
    return sum(any(run.startswith(code) for run in runs) for code in codes) / max(len(codes), 1)


def double_metaphone(a, b, distance):
    left, right = ({sound("double_metaphone", text), sound("alternate", text)} for text in (a, b))
    return any(
        x == y
        or (all(s.isascii() and s.isupper() for s in (x, y)) and edit_distance(x, y) <= distance)
        for x in left
        for y in right
    )


def zip_code(a, b, compare):
    a, b = a.replace(" ", ""), b.replace(" ", "")
    if a == b:
        return 1
    if not ((a + b).isdigit() and {len(a), len(b)} <= {5, 9} and a[:5] == b[:5]):
        return 0
    points, usual = (compare.nine_nine, 0.5) if len(a) == len(b) else (compare.five_nine, 0.8)
    return usual if points is None else points / compare.weight


def number(a, b, compare):
    a, b, tolerance = Fraction(a), Fraction(b), Fraction(str(compare.tolerance))
    scale = max(abs(a), abs(b)) / 100 if compare.unit == "percent" else 1
    return abs(a - b) <= tolerance * scale


def day(a, b, compare):
    early, late = sorted(map(date.fromisoformat, (a, b)))
    swapped = (early.year, early.month, early.day) == (late.year, late.day, late.month)
    reach = relativedelta(**{compare.unit or "days": int(compare.tolerance)})
    return late <= early + reach or (compare.swap_day_month and swapped)


def similarity(compare, a, b, weight_of):
    """`compare` is a policy's comparison; `weight_of` gives a term's weight for tfidf."""
    using, longer = compare.using, max(len(a), len(b))
    if a == b:
        return 1
    if using in ("ngram", "containment", "tfidf"):
        return of_terms(using, a, b, compare.grams, weight_of)
    if using in ("soundex", "metaphone", "nysiis"):
        return sound(using, a) == sound(using, b)
    return {
        "exact": lambda: 0,
        "edits": lambda: edit_distance(a, b, swapping=1) <= compare.distance,
        "levenshtein": lambda: 1 - edit_distance(a, b) / longer,
        "damerau": lambda: 1 - jellyfish.damerau_levenshtein_distance(a, b) / longer,
        "jaro_winkler": lambda: jellyfish.jaro_winkler_similarity(a, b),
        "token_sort": lambda: shared_share(*(" ".join(sorted(text.split())) for text in (a, b))),
        "token_set": lambda: token_set(a, b),
        "double_metaphone": lambda: double_metaphone(a, b, compare.distance),
        "synonym": lambda: a in NICKNAMES.nicknames_of(b) or b in NICKNAMES.nicknames_of(a),
        "initial": lambda: a == b[0] or b == a[0],
        "codes": lambda: max(codes_held(a, b), codes_held(b, a)),
        "zip": lambda: zip_code(a, b, compare),
        "number": lambda: number(a, b, compare),
        "date": lambda: day(a, b, compare),
    }[using]()

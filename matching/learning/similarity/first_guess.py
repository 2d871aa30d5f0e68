"""The comparisons that the columns allow, and their weights before any pair is looked at."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from matching.learning.aspects import Aspect
from matching.learning.column_kinds import MAJORITY, NEARLY_ALL
from matching.learning.column_values import ROWS_TO_JUDGE
from matching.learning.composites import composite, with_place
from matching.learning.readings import Reading
from matching.learning.sample import Sample
from matching.learning.similarity.features import VETO, Blend, Feature
from matching.learning.similarity.places import place_features
from matching.scoring.differences import trait_pattern

# Runs of three letters survive typing errors and abbreviations. One Chinese character is a word.
GRAMS, UNSPACED_GRAMS = (3,), (1, 2)
# In longer text whole words tell as much as runs do, at a fifth of the cost. Only in short
# text do strangers share few pairs of letters.
LONG_TEXT, SHORT_TEXT = 100, 30
# Two shops' prices for one thing are close, and those for a thing and its accessory are not.
PERCENTS = (5, 30)
# Codes and dates may have nothing to do with the subject, and nor may text in which strangers
# are this alike. They start with this share of a weight. Records this alike are no strangers.
ALIKE_BY_CHANCE, UNPROVEN, ALIKE_AS_A_WHOLE = 0.2, 0.03, 0.5
# The similarity that stands for a blank, until matches and strangers show a better one.
FIRST_BLANK = 0.3
# A text is searched for codes if this share of its values have one.
MIN_WITH_CODES = 0.125
_MAYBE_UNRELATED = ("identifier", "integer", "date", "category")
_TITLE = re.compile("title|titel|titre|titulo|name|naam|nombre")
_TRAIT = re.compile("colou?r|farbe|couleur|kleur|size|grosse|taille|talla|maat")
_YEAR = r"^(?:19|20)\d\d$"
_CODE = r"\b(?:[a-z]+\d|\d+[a-z])[a-z\d]{2}"


def first_guess(readings: Sequence[Reading], sample: Sample) -> Blend | None:
    """Weights each text by how varied and how well filled it is. None if there is no text."""
    parts = {"company": "name"}
    aspects = [Aspect(one, parts.get(one.spec.type), sample) for one in with_place(readings)]
    own = [feature for aspect in aspects for feature in _features(aspect)]
    texts = [one for one in own if one.options["using"] == "tfidf"]
    if not texts:
        return None
    trust = {one: _trust(one, texts) for one in own}
    halved = {one: one.length > LONG_TEXT or one.is_unspaced for one in aspects}
    promise = {one: (one.bits + 1) * one.filled / (1 + halved[one]) for one in aspects}
    weights = {one: trust[one] * promise[one.aspect] for one in own}
    lead = _lead({one.aspect: weights[one] for one in texts})
    # Words stray between columns, as an artist does into a title, so they are also compared as one.
    short = [one.aspect for one in texts if trust[one] > UNPROVEN or _is_quoted(one.aspect, lead)]
    members = [one.reading for one in dict.fromkeys(short) if one.length <= LONG_TEXT]
    members = [one for one in members if not one.is_list and not one.spec.umlauts]
    if len(members) > 1 and not lead.part:
        whole = Aspect(composite("all_text", "text", members, readings), None, sample)
        total = sum(weights.values())
        weights |= {one: total * (one.options["using"] == "tfidf") for one in _features(whole)}
    # The words of a large cluster are common, and TF-IDF then sees little but its typing errors.
    if lead.length <= SHORT_TEXT:
        own_weight = sum(weight for one, weight in weights.items() if one.aspect is lead)
        weights[Feature(lead, {"using": "ngram"})] = own_weight / 2
    total = sum(weights.values())
    for aspect in aspects:
        if aspect.reading.spec.type == "coordinates":
            weights |= dict.fromkeys(place_features(aspect, lead), total / 4)
        elif aspect is lead or aspect.share_with(trait_pattern()) > MAJORITY:
            is_needed = aspect is lead and lead.filled > NEARLY_ALL  # Else it may be elsewhere.
            weights[Feature(aspect, {"using": "same_variant"}, VETO, is_needed)] = 0
        elif aspect.share_with(_YEAR) > MAJORITY or _TRAIT.search(aspect.label):
            weights[Feature(aspect, {"using": "exact"}, 0)] = 0
        elif aspect.reading.spec.type in ("street", "address"):
            weights[Feature(Aspect(aspect.reading, "number", sample), {"using": "exact"}, 0)] = 0
    weights[Feature(lead, {"using": "subset"}, 0)] = 0
    blanks = [FIRST_BLANK * (one.min_penalty is None and one.aspect is not lead) for one in weights]
    start = np.array(list(weights.values()))
    return Blend(list(weights), start, np.array(blanks)).weighted(start)


def _features(aspect: Aspect) -> Iterator[Feature]:
    kind = aspect.reading.column.kind
    if kind == "decimal":
        for percent in PERCENTS:
            yield Feature(aspect, {"using": "number", "tolerance": percent, "unit": "percent"})
    elif kind in ("integer", "date"):
        yield Feature(aspect, {"using": "exact"})
    elif kind != "coordinates":
        spaced = (None,) if aspect.length > LONG_TEXT else GRAMS
        for grams in UNSPACED_GRAMS if aspect.is_unspaced else spaced:
            yield Feature(aspect, {"using": "tfidf", "grams": grams})
        if kind == "text" and aspect.share_with(_CODE) > MIN_WITH_CODES:
            yield Feature(aspect, {"using": "codes"})


def _lead(weights: Mapping[Aspect, float]) -> Aspect:
    """The text that names the subject: by its header, or else the longest of the heavy ones."""

    def rank(one: Aspect) -> tuple[bool, bool, float]:
        is_weighty = weights[one] >= max(weights.values()) / 2 and one.length <= LONG_TEXT
        is_named = bool(one.part or _TITLE.search(one.label))
        return is_weighty, is_weighty and is_named, weights[one] * np.log1p(one.length)

    return max(weights, key=rank)


def _trust(feature: Feature, texts: Sequence[Feature]) -> float:
    """A factor for a feature's first weight, which is low if strangers are alike in it.

    Random pairs that are alike as a whole are not counted: where clusters are large, many of those
    are duplicates.
    """
    if feature.options["using"] in ("codes", "number"):
        return 0
    if feature.aspect.reading.column.kind in _MAYBE_UNRELATED:
        return UNPROVEN
    rows = np.flatnonzero(feature.aspect.codes >= 0)[:ROWS_TO_JUDGE]
    pairs = rows, np.roll(rows, 1)
    own = feature(*pairs)
    strangers = own[np.nanmean([one(*pairs) for one in texts], axis=0) < ALIKE_AS_A_WHOLE]
    by_chance = (strangers if len(strangers) else own).mean()
    return max(UNPROVEN, 1 - by_chance / ALIKE_BY_CHANCE)


def _is_quoted(aspect: Aspect, text: Aspect) -> bool:
    """Whether these are codes that the text often repeats, as a title does a model number."""
    rows = zip(*(one.values[:ROWS_TO_JUDGE].to_pylist() for one in (aspect, text)), strict=True)
    found = [code in words.replace(" ", "") for code, words in rows if code and words]
    return aspect.reading.column.kind == "identifier" and sum(found) > MIN_WITH_CODES * len(found)

from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matching.errors import MatchlakeError
from matching.pipeline.in_memory import prepare_records
from matching.scoring.batch import Batch
from matching.scoring.comparators import COMPARATORS, comparator_of
from matching.scoring.scores import Scorer
from tests.trials import points_rule, policy_of, score_of, table_of

FUNCTIONS = """
def same_length(left, right):
    return left.str.len() == right.str.len()

def starts_with(left, right):
    return [float(b.startswith(a)) for a, b in zip(left, right)]

def too_much(left, right):
    return [2] * len(left)

def too_few(left, right):
    return []

def throws(left, right):
    raise KeyError(left[0])
"""
THESAURUS = """<thesaurus xmlns="http://marklogic.com/xdmp/thesaurus">
<entry><term>Margaret</term>
  <synonym><term>Peg</term><qualifier>old</qualifier></synonym>
  <synonym><term>Maggie</term></synonym></entry></thesaurus>"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("beside_policy")
    (folder / "own_comparisons.py").write_text(FUNCTIONS)
    (folder / "names.xml").write_text(THESAURUS)
    (folder / "names.csv").write_text("Александр,Саша,Шура\nJosé,Pepe\n", "utf-8")
    (folder / "words.txt").write_text("Smith\nSchmidt\nMüller\nMiller\n", "utf-8")
    return folder


def type_for(using):
    return ("text", *comparator_of(using).types)[-1]


def similarity(using, one, other, folder=".", **options):
    compare = {"field": "f", "using": using, "weight": 100, "floor": 0} | options
    return score_of({"f": type_for(using)}, points_rule(compare), folder, f=[one, other]) / 100


LISTED = {"dictionary": "words.txt"}


@pytest.mark.parametrize(
    ("using", "options", "one", "other", "expected"),
    [
        ("exact", {}, "José", "JOSE", 1),
        ("exact", {}, "Jon", "John", 0),
        ("subset", {}, "Oak shelf", "shelf, oak, wide", 1),
        ("subset", {}, "oak shelf", "teak shelf", 0),
        ("subset", {}, "walnut book shelf", "bookshelf walnt 2", 1),
        ("subset", {}, "northfield hall", "southfield hall", 0),
        ("subset", {}, "KC-705 mini", "kc705 maxi", 0),
        ("subset", {}, "cable 10705", "cable 10706", 0),
        ("same_variant", {}, "Shirt, gray, M", "grey medium shirt", 1),
        ("same_variant", {}, "shirt L", "shirt XL", 0),
        ("same_variant", {}, "men's shirt", "women's shirt", 0),
        ("same_variant", {}, "black and red bag", "Tasche, schwarz", 1),
        ("same_variant", {}, "Tasche, weiß", "Tasche, grün", 0),
        ("same_variant", {}, "8GB card", "card 16 GB", 0),
        ("same_variant", {}, "8GB card", "card, class 10", 1),
        ("same_variant", {}, "Rocky II", "Rocky 3", 0),
        ("same_variant", {}, "Rocky", "Rocky II", 0),
        ("same_variant", {}, "2007 tax guide", "tax guide 2008", 0),
        ("same_variant", {}, "42", "44", 0),
        ("distance", {"tolerance": 112}, "10.0, 20.0", "10.001, 20.0", 1),
        ("distance", {"tolerance": 111}, "10.0, 20.0", "10.001, 20.0", 0),
        ("distance", {"tolerance": 23, "unit": "km"}, "0.0, 179.9", "0.0, -179.9", 1),
        ("levenshtein", {}, "kitten", "sitting", 4 / 7),
        ("levenshtein", {}, "山田太郎", "山田次郎", 3 / 4),
        ("levenshtein", {}, "abcd", "abdc", 2 / 4),
        ("damerau", {}, "abcd", "abdc", 3 / 4),
        ("edits", {"distance": 1}, "abcd", "abdc", 1),
        ("edits", {"distance": 1}, "abcd", "ab", 0),
        ("jaro_winkler", {}, "martha", "marhta", 0.961111),
        ("jaro_winkler", {}, "dixon", "dicksonx", 0.813333),
        ("token_sort", {}, "Smith John", "John Smith", 1),
        ("token_sort", {}, "b a", "a b c", 6 / 8),
        ("token_set", {}, "acme", "acme tools", 1),
        ("ngram", {}, "night", "nacht", 3 / 6),
        ("ngram", {"grams": 3}, "night", "nacht", 1 / 5),
        ("containment", {}, "red fox", "the red barn", 1 / 2),
        ("codes", {}, "Sony DMR-EA18K", "DMREA18K by Sony", 1),
        ("codes", {}, "FS100 1080p", "FS100S 720p", 1 / 2),
        ("codes", {}, "Sony 2GB", "Sony 2GB black", 0),
        ("tfidf", {}, "acme ltd", "apex ltd", 1 / 5),
        ("soundex", {}, "Robert", "Rupert", 1),
        ("soundex", {}, "Robert", "Rubin", 0),
        ("metaphone", {}, "Knight", "Nite", 1),
        ("nysiis", {}, "Knight", "Night", 1),
        ("double_metaphone", {}, "Smith", "Schmidt", 1),
        ("double_metaphone", {}, "Martin", "Marvin", 0),
        ("double_metaphone", {"distance": 1}, "Martin", "Marvin", 1),
        ("double_metaphone", {"distance": 1}, "王", "李", 0),
        ("double_metaphone", LISTED, "SMITH", "Schmidt", 1),
        ("double_metaphone", LISTED, "Smyth", "Schmidt", 0),
        ("double_metaphone", LISTED | {"collation": "case"}, "SMITH", "Schmidt", 0),
        ("double_metaphone", LISTED | {"collation": "case"}, "Muller", "Miller", 1),
        ("double_metaphone", LISTED | {"collation": "accents"}, "Muller", "Miller", 0),
        ("double_metaphone", LISTED | {"collation": "accents"}, "MÜLLER", "Miller", 1),
        ("synonym", {}, "Bob", "Robert", 1),
        ("synonym", {}, "Bob", "William", 0),
        ("synonym", {"thesaurus": "names.csv"}, "Саша", "Шура", 1),
        ("synonym", {"thesaurus": "names.csv"}, "pepe", "Jose", 1),
        ("synonym", {"thesaurus": "names.csv"}, "Bob", "Robert", 0),
        ("synonym", {"thesaurus": "names.xml"}, "Maggie", "Margaret", 1),
        ("synonym", {"thesaurus": "names.xml", "filter": "old"}, "Maggie", "Margaret", 0),
        ("synonym", {"thesaurus": "names.xml", "filter": "old"}, "Peg", "Margaret", 1),
        ("initial", {}, "J.", "John", 1),
        ("initial", {}, "Jane", "John", 0),
        ("zip", {"five_nine": 30}, "22222", "22222–0000", 0.3),
        ("zip", {"nine_nine": 20}, "22222 1111", "22222-0000", 0.2),
        ("zip", {}, "22222 1111", "222221111", 1),
        ("zip", {}, "22222", "22223-0000", 0),
        ("zip", {}, "222221", "222222", 0),
        ("number", {"tolerance": 0.1}, "0.3", "0.4", 1),
        ("number", {"tolerance": 0.1}, "0.3", "0.4001", 0),
        ("number", {"tolerance": 10, "unit": "percent"}, "90", "100", 1),
        ("number", {"tolerance": 10, "unit": "percent"}, "-89.9", "-100", 0),
        ("number", {}, "12345678901234567890", "12345678901234567891", 0),
        ("date", {"tolerance": 2}, "2020-02-28", "2020-03-01", 1),
        ("date", {"tolerance": 1}, "2020-02-28", "2020-03-01", 0),
        ("date", {"tolerance": 1, "unit": "months"}, "2021-01-31", "2021-02-28", 1),
        ("date", {"tolerance": 1, "unit": "months"}, "2021-01-31", "2021-03-01", 0),
        ("date", {"tolerance": 1, "unit": "years"}, "1960-01-01", "1961-01-01", 1),
        ("date", {"tolerance": 1, "unit": "years"}, "1960-01-01", "1961-01-02", 0),
        ("date", {"swap_day_month": True}, "1960-03-04", "1960-04-03", 1),
        ("date", {}, "1960-03-04", "1960-04-03", 0),
        ("own_comparisons:same_length", {}, "Ann", "Bob", 1),
    ],
)
def test_a_similarity(folder, using, options, one, other, expected):
    assert similarity(using, one, other, folder, **options) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("function", "message"),
    [("too_much", "from 0 to 1"), ("too_few", "for each pair"), ("throws", "KeyError at own_")],
)
def test_a_failing_function_is_named_and_shows_no_value(folder, function, message):
    with pytest.raises(MatchlakeError, match=f"own_comparisons:{function}.*{message}") as failure:
        similarity(f"own_comparisons:{function}", "secret", "secrets", folder)
    assert "secret" not in str(failure.value)


VARIANTS = [(using, {}) for using in COMPARATORS] + [
    ("edits", {"distance": 1}),
    ("double_metaphone", {"distance": 1}),
    ("tfidf", {"grams": 3}),
    ("ngram", {"grams": 9}),
    ("number", {"tolerance": 20, "unit": "percent"}),
    ("date", {"tolerance": 1, "unit": "months", "swap_day_month": True}),
    ("own_comparisons:starts_with", {}),
]
VALUES = {
    "address": st.from_regex(r"[12] (Elm|Oak) (St|Rd)( Apt [AB])?(, Reno)?", fullmatch=True),
    "text": st.text("abc ", min_size=1, max_size=9).filter(str.strip)
    | st.sampled_from(["Bob", "Robert", "22222", "22222-0000", "山田", "Иван", "محمد", "ab" * 60]),
    "coordinates": st.from_regex(r"-?[12]\.[05], 17[89]", fullmatch=True),
    "decimal": st.decimals(-5, 5, places=1).map(str),
    "date": st.dates(date(1001, 1, 1), date(9998, 12, 31)).map(str),
}


def similarities(using, options, values, folder):
    """Every pair's similarity, as a list of pairs and as a matrix."""
    compare = {"field": "f", "using": using, "weight": 1, "floor": 0} | options
    fields = {"f": {"type": type_for(using), "split": ";"}}
    policy = policy_of(fields, {"rule": points_rule(compare)}, folder=folder)
    plan, prepared = prepare_records(policy, table_of(f=values))
    (comparer,) = Scorer(plan.rules[0], Batch(prepared)).comparers
    rows = np.arange(len(values))
    listed = comparer.earned(np.repeat(rows, len(rows)), np.tile(rows, len(rows)))
    return listed.reshape(len(rows), -1), comparer.earned(rows[:, None], rows[None, :])


@pytest.mark.parametrize(("using", "options"), VARIANTS, ids=str)
@settings(max_examples=4)
@given(st.data(), st.booleans())
def test_the_contract_of_a_comparison(folder, using, options, data, several):
    values = data.draw(st.lists(VALUES[type_for(using)], min_size=12, max_size=12))
    values = [None, *values, ";".join(values[:2]) if several else values[0]]
    listed, matrix = similarities(using, options, values, folder)

    assert np.isnan(listed[0]).all() and np.isnan(listed[:, 0]).all(), "a blank is not compared"
    present = listed[1:, 1:]
    assert ((present >= 0) & (present <= 1)).all()
    assert (present.diagonal() == 1).all()
    np.testing.assert_allclose(listed, listed.T, atol=1e-12)
    np.testing.assert_allclose(listed, matrix, atol=1e-12)
    reversed_rows, _ = similarities(using, options, values[::-1], folder)
    np.testing.assert_allclose(listed, reversed_rows[::-1, ::-1], atol=1e-12)
    if several:
        np.testing.assert_allclose(present[-1, :-1], present[:2, :-1].max(axis=0), atol=1e-12)


@pytest.mark.parametrize(
    "using", [name for name in COMPARATORS if type_for(name) == "text" and name != "same_variant"]
)
def test_other_scripts_are_told_apart(using):
    listed, _ = similarities(using, {}, ["山田", "佐藤", "Иван", "Петр", "علي", "حسن", "山田"], ".")
    assert listed[0, 6] == 1
    # Whole names are transliterated, so a word of another script may sound a little alike.
    most = 0.6 if using == "whole_name" else 0
    assert np.diag(listed).min() == 1 and (listed[:6, :6] - np.eye(6)).max() <= most

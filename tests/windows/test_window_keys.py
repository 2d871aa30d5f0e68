import pyarrow as pa
import pytest

from matching.columns import VALUE_SEPARATOR
from matching.errors import MatchlakeError
from matching.fields.phonetics import CODES
from matching.fields.window_keys import CHARACTERS, KeyPart, show_key, window_keys


def keys_of(values, **options):
    return window_keys([KeyPart("f", **options)], {"f": pa.array(values, pa.string())}).to_pylist()


@pytest.mark.parametrize(
    ("value", "options", "key"),
    [
        ("van der berg", {}, "vanderberg"),
        ("01876", {"take": 3}, "018"),
        ("01876", {"take": -2}, "76"),
        ("li", {"take": 5}, "li"),
        ("山田太郎", {"take": 2}, "山田"),
        ("12 main st 4", {"chars": "digits"}, "124"),
        ("main st", {"chars": "digits"}, None),
        ("12 main st", {"chars": "letters"}, "mainst"),
        ("abbott 2", {"chars": "consonants"}, "bbtt"),
        ("abbott", {"chars": "consonants", "repeats": False}, "bt"),
        ("иванов", {"chars": "consonants"}, "внв"),
        ("abbott", {"chars": "vowels"}, "ao"),
        ("elm rd", {"chars": "first_then_consonants", "take": 3}, "elm"),
        ("aaron", {"chars": "first_then_consonants"}, "arn"),
        ("john t smith", {"chars": "initials"}, "jts"),
        ("robert", {"code": "soundex"}, "R163"),
        ("robert", {"code": "soundex", "take": 2}, "R1"),
        ("knight", {"code": "metaphone"}, "NT"),
        ("schmidt", {"code": "double_metaphone"}, "XMT"),
        ("macintosh", {"code": "nysiis"}, "MCANT"),
        ("b ab b", {"each_token": True, "take": 1}, ["a", "b"]),
        (f"a b{VALUE_SEPARATOR}c", {"each_value": True}, ["ab", "c"]),
        (f"a b{VALUE_SEPARATOR}c", {"each_token": True}, ["a", "b", "c"]),
    ],
)
def test_a_part(value, options, key):
    assert keys_of([value], **options) == [key]


def test_parts_do_not_run_together_and_a_blank_one_leaves_no_key():
    columns = {"a": pa.array(["ab", "a", None]), "b": pa.array(["c", "bc", "c"])}
    one, other, blank = window_keys([KeyPart("a"), KeyPart("b")], columns).to_pylist()
    assert one != other and blank is None
    assert show_key(one) == show_key(other) == "ABC"


def test_several_keys_are_every_combination():
    columns = {"a": pa.array(["x y", "x", None]), "b": pa.array(["1 2", None, "1"])}
    keys = window_keys([KeyPart("a", each_token=True), KeyPart("b", each_token=True)], columns)
    assert [list(map(show_key, own)) for own in keys.to_pylist()] == [
        ["X1", "X2", "Y1", "Y2"],
        [],
        [],
    ]


SHAPES = [{"chars": name} for name in CHARACTERS] + [{"code": name} for name in CODES]
VALUES = ["anna 12", None, "иванов 3", "петрова 4", "山田 5", "佐藤 6", "محمد", "h", "anna 12"]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(
    "more", [{}, {"take": -2, "repeats": False}, {"each_token": True}], ids=str
)
def test_the_contract_of_a_key_part(shape, more):
    options = shape | more
    keys = keys_of(VALUES, **options)
    assert not keys[1] and "" not in keys
    assert keys[2] and keys[3] and keys[2] != keys[3], "other scripts keep keys of their own"
    assert keys_of(VALUES[::-1], **options) == keys[::-1]
    assert [keys_of([value], **options)[0] for value in VALUES] == keys
    sliced = window_keys([KeyPart("f", **options)], {"f": pa.array(VALUES)[2:]})
    assert sliced.to_pylist() == keys[2:]
    assert keys_of([], **options) == []
    assert not any(keys_of([None, None], **options))


def test_fields_of_many_values_are_refused_before_their_keys_multiply():
    many = pa.array([VALUE_SEPARATOR.join(map(str, range(100)))])
    parts = [KeyPart("many", each_value=True)] * 5
    with pytest.raises(MatchlakeError, match="10,000,000,000 keys"):
        window_keys(parts, {"many": many})
    blank = pa.nulls(1, pa.string())
    assert window_keys([*parts, KeyPart("blank")], {"many": many, "blank": blank}).to_pylist() == [
        []
    ]

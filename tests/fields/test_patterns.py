"""`valid:` patterns mean what they mean to Python, and none can take for ever."""

import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import matching
from matching.fields.patterns import full_matcher
from tests.stores import contacts

PATTERNS = [
    r"\w+( \w+)*",
    r"[^\W\d]{2,}\d?",
    r"(?i)straße|é+",
    r"(?a)\w+\s\d",
    r"(?x) a {,2} \d+  # a comment",
    r"(?s:.)+?a\Z",
    r"^a$|^(?i:A)\d$",
    r"(?!a)\w+(-\w+)*",
    r"(?=.*\d)(?=.*a)(?=.*A)(?=.*-).{4,}",
    r"(\w)\1+",
    r"\ba\b.*",
    r"\d{1,2000}",
]


@given(st.lists(st.text("aAéÉ1٣ -_\n", max_size=5), min_size=30))
def test_a_pattern_matches_what_python_matches(texts):
    texts += ["STRAßE", "aA1-"]
    for pattern in PATTERNS:
        found = full_matcher(pattern)(pa.array(texts)).to_pylist()
        assert found == [bool(re.fullmatch(pattern, text)) for text in texts], pattern


@pytest.mark.parametrize("pattern", [r"([a-z]+ ?)+", r"(a|aa)+", r"(\w*)*", "a*" * 12])
def test_a_pattern_that_would_backtrack_for_ever_ends(pattern):
    texts = pa.array(["a" * 5000 + "!", "a" * 5000, None])
    assert full_matcher(pattern)(texts).to_pylist() == [False, True, False]


@pytest.mark.parametrize(
    "pattern", [r"(?!x)([a-z]+ ?)+", r"(a|aa)+\b", r"(?=(a+)+b).*", r"(a)\1a*a*a*a*a*a*"]
)
def test_one_that_needs_backtracking_too_is_refused(pattern):
    with pytest.raises(matching.PolicyError, match="could take hours"):
        contacts(f"fields.name={{type: text, valid: '{pattern}'}}")

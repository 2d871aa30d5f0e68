"""YAML's aliases and merge keys work, and cannot make a small policy endless."""

import pytest

import matching
from matching.policy.document import read_document


@pytest.mark.parametrize("merge", ["<<: *a{0}", "<<: [*a{0}]", "x: *a{0}"])
def test_aliases_that_multiply_are_refused(merge):
    levels = (f"x{n}: &a{n} {{{', '.join([merge.format(n - 1)] * 10)}}}" for n in range(1, 10))
    with pytest.raises(matching.PolicyError, match="100,000 values at most"):
        matching.parse_policy("x0: &a0 {k: v}\n" + "\n".join(levels))


def test_a_long_text_that_is_repeated_is_refused():
    with pytest.raises(matching.PolicyError, match="10,000,000 characters in all"):
        matching.parse_policy(f"a: &a {'x' * 20_000}\nb: [{'*a, ' * 600}]")


@pytest.mark.parametrize("merges", ["<<: [*b, *a]", "<<: *a, <<: *b"])
def test_every_merged_mapping_counts(merges):
    text = f"a: &a {{x: a, y: a}}\nb: &b {{y: b, z: b}}\nc: {{{merges}, z: c}}"
    assert read_document(text, "policy").data["c"] == {"x": "a", "y": "b", "z": "c"}

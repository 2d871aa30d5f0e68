"""A night sees that a record has changed only by its digest."""

import pytest

from matching.engine.embedded import embedded_session
from matching.pipeline.records.digests import digest

LISTS = [
    *("NULL", "array()", "array('')", "array(NULL)", "array('null')", "array('a', NULL)"),
    *("array(NULL, 'a')", "array('a', 'b')", "array('b', 'a')", "array('a,b')", "array('ab')"),
    *("array('null', NULL)", "array(NULL, 'null')", "array('', NULL)", "array(NULL, '')"),
]


def digests_on(engine):
    rows = (f"SELECT {n} AS n, CAST({one} AS array<string>) AS tags" for n, one in enumerate(LISTS))
    frame = engine.sql(" UNION ALL ".join(rows))
    return dict(frame.select("n", digest(frame.drop("n"))).collect())


def test_lists_that_differ_have_different_digests(spark):
    assert len(set(digests_on(spark).values())) == len(LISTS)


@pytest.mark.long
def test_both_engines_give_a_list_the_same_digest(jvm):
    assert digests_on(jvm) == digests_on(embedded_session())

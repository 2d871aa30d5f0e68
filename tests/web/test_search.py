"""Finding a record as people would type it, and showing its differences."""

import pandas as pd
import pytest

import matching
from matching.columns import MATCH_KEY, RECORD, split_record_key
from matching.lookup.stage.browser import Browser
from matching.lookup.stage.rows import AnyOf, RowFinder
from matching.web.workbench.differences import column_values, marked_rows
from tests.stores import snapshot_in

POLICY = """\
version: 1
record: {id: id}
fields: {first: given_name, last: surname, phone: phone, born: date, email: email}
rules:
  same: {compare: [{field: phone, weight: 100}], thresholds: [{at: 100, action: merge}]}
passes:
  phone: {window: [phone]}
"""
PEOPLE = pd.DataFrame(
    [
        ("k1", "Kathleen", "Ames", "414-996-1107", None),
        ("k2", "Kathleen", "Ames", "414-996-1107", None),
        ("lee", "Ann", "Lee", "(608) 653-5530", "1 Jun 1943"),
        ("ob", "Pat", "O'Brien", "+44 20 7946 0321", "1943-06-01"),
        ("z", "Zoë", "Lee Park", "307-434-8268", None),
    ],
    columns=["id", "first", "last", "phone", "born"],
).assign(email=[None, None, "Ann.Lee@gmail.com", None, None])


@pytest.fixture(scope="module")
def searched(spark, tmp_path_factory):
    """A store in which a merge has retired a key."""
    location = tmp_path_factory.mktemp("search") / "store"
    matching.run(matching.parse_policy(POLICY), PEOPLE, location, spark=spark)
    store = matching.open_store(location, spark)
    store.merge("ob", "z")
    matching.run(None, None, location, spark=spark)
    browser = Browser(snapshot_in(store))
    for lookup in browser.lookups():
        lookup.copy_to_disk()
    return store, browser


def ids(rows):
    return [split_record_key(row[RECORD])[1] for row in rows]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("608-653-5530", ["lee"]),
        ("+1 608 653 5530", ["lee"]),
        ("O\N{RIGHT SINGLE QUOTATION MARK}Brien", ["ob"]),
        ("020 7946 0321", ["ob"]),
        ("0044 307 434 8268", ["z"]),
        ("ANN.LEE+shop@gmail.com", ["lee"]),
        ("Lee, Ann", ["lee"]),
        ("Lee", ["lee", "z", "k1", "k2"]),
        ("zoe", ["z"]),
        ("1 June 1943", ["ob", "lee"]),
        ("nobody7", []),
    ],
)
def test_a_query_is_standardized_as_records_are_and_exact_hits_lead(searched, text, expected):
    assert ids(searched[1].search(text, 9, 0)) == expected


def test_a_retired_key_finds_its_successors_records(searched):
    store, browser = searched
    (redirect,) = store.table("redirects").collect()
    found = browser.search(redirect["retired_key"], 9, 0)
    assert (ids(found), found[0][MATCH_KEY]) == (["ob", "z"], redirect["match_key"])


def test_two_spellings_of_one_value_are_not_marked(searched):
    browser = searched[1]
    rows = browser.search("1943-06-01", 9, 0)
    values = [column_values(browser.snapshot.policy, ["born", "first"], row) for row in rows]
    assert marked_rows(values)[1] == [[("1 Jun 1943", False)], [("Ann", True)]]


def test_digests_find_the_same_rows_in_the_same_order_across_batches(spark):
    frame = spark.range(30_000).selectExpr(
        "id", "string(id % 9001) AS one", "if(id % 2 = 0, string(id), null) AS other"
    )
    finder = RowFinder(frame, "id", by=("one", "other"))
    finder.copy_to_disk()
    wanted = AnyOf({"one": ["0", "8191", "none"], "other": ["29998", "8192", ""]})
    expected = [n for n in range(30_000) if n % 9001 in (0, 8191) or n in (29998, 8192)]
    assert finder.rows(wanted, 99)["id"].to_pylist() == expected
    assert finder.rows(wanted, 3, 4)["id"].to_pylist() == expected[4:7]
    assert finder.rows(AnyOf({"one": []}), 9).num_rows == 0

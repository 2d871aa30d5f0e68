"""When the cause of a merge, a split or a deletion is gone, the old keys come back."""

import pytest

import matching
from tests.checks.conftest import customers, night
from tests.checks.feeds import BROKEN
from tests.stores import contacts, events_in, keys_in, people, read

RIGHT = "a ann 1 -; b bob 1 -; c cat 2 -; d dan 2 -; e eve 3 -"


def nights(spark, store, *texts):
    """The keys after each."""
    for text in texts:
        matching.run(contacts("checks=off"), people(spark, text), store)
        yield keys_in(store)


def redirects(store):
    return {row["retired_key"]: row["match_key"] for row in read(store, "redirects")}


@pytest.mark.parametrize(
    "wrong",
    [
        "a ann 1 -",
        "a ann 1 -; b bob 1 -; c cat 1 -; d dan 1 -; e eve 1 -",
        "a ann 1 -; b bob 3 -; c cat 1 -; d dan 4 -; e eve 3 -",
        pytest.param("", marks=pytest.mark.long),
    ],
)
@pytest.mark.long
def test_a_right_night_undoes_a_wrong_one(spark, tmp_path, wrong):
    first, _, last = nights(spark, tmp_path, RIGHT, wrong, RIGHT)
    assert last == first
    assert not set(redirects(tmp_path)) & set(first.values())


@pytest.mark.long
def test_redirects_follow_and_an_undone_decision_gives_the_key_back(spark, tmp_path):
    first, _ = nights(spark, tmp_path, RIGHT, RIGHT.replace("eve 3", "eve 2"))
    store = matching.open_store(tmp_path)
    decision = store.merge("c", "a")
    matching.run(None, None, tmp_path)
    assert redirects(tmp_path) == {first["a"]: first["c"], first["e"]: first["c"]}
    store.undo(decision)
    done = matching.run(None, None, tmp_path)
    assert keys_in(tmp_path) == first | {"e": first["c"]}
    assert redirects(tmp_path) == {first["e"]: first["c"]}
    assert done.returned_keys == 1
    assert ("created", first["a"], None) in events_in(tmp_path, done.run_id)
    (last,) = nights(spark, tmp_path, RIGHT.replace("eve 3", "eve 1"))
    assert redirects(tmp_path) == {first["e"]: last["a"]}


def test_a_key_never_passes_to_another_customer(spark, tmp_path):
    first, _, last = nights(
        spark,
        tmp_path,
        "a ann 1 -; b bob 2 -; c cat 3 -; d dan 3 -; e eve 3 -; "
        "w wu 4 -; x xi 4 -; y yo 4 -; z zo 4 -",
        "c cat 4 -; d dan 4 -; e eve 4 -; w wu 4 -; x xi 4 -; y yo 4 -; z zo 4 -",
        # Ann is back with an e-mail address, Bob's id is another's, and Cat leaves her old mates.
        "a ann 1 x; b ben 9 -; c cat 8 -; d dan 4 -; e eve 4 -; w wu 4 -; x xi 4 -; y yo 4 -",
    )
    assert last["a"] == first["a"]
    assert not {last["b"], last["c"]} & set(first.values())
    assert redirects(tmp_path) == {first["b"]: None, first["c"]: first["w"]}


@pytest.mark.long
def test_after_every_broken_feed(spark, tmp_path):
    table = customers(3000)
    night(spark, tmp_path, table)
    first = keys_in(tmp_path)
    for name, (_, broken) in BROKEN.items():
        for rows in (broken(table), table):
            night(spark, tmp_path, rows, accept=True)
        assert keys_in(tmp_path) == first, name

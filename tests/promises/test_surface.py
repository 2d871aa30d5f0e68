"""A program written against the last release keeps working: nothing public goes."""

from tests.promises.surface import RECORDED, REQUIRES, surface


def broken_promises(recorded, present):
    gone = {fact for fact in recorded - present if REQUIRES not in fact}
    demanded = {
        fact
        for fact in present - recorded
        if REQUIRES in fact and any(old.startswith(f"{_subject(fact)} ") for old in recorded)
    }
    return sorted(gone | demanded)


def _subject(fact):
    return fact.partition(REQUIRES)[0]


def test_all_that_the_release_offered_is_still_there():
    recorded = set(RECORDED.read_text(encoding="utf-8").splitlines())
    assert broken_promises(recorded, surface()) == []


def test_a_loss_or_a_new_demand_breaks_the_promise_and_an_addition_does_not():
    old = {"python f() takes a", "python f() requires a"}
    assert not broken_promises(old, {"python f() takes a", "python g() requires b"})
    assert broken_promises(old, set()) == ["python f() takes a"]
    assert broken_promises(old, old | {"python f() requires b"}) == ["python f() requires b"]

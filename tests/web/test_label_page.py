"""Label in Chromium: labels are kept, an audit is blind, and learning again makes a draft."""

import pytest
from playwright.sync_api import expect

from matching.labels.pairs import AUDIT, DrawnPair, Label
from matching.labels.stage.kept import keep_sample, latest_sample, standing_labels, store_labels
from tests.web.browsing import alert, click, enter, failing, idle, pair_on_screen, slow
from tests.web.people import POLICY


@pytest.fixture
def labeller(page, serve, own_bench):
    page.goto(f"{serve(own_bench)}#label")
    return page


@pytest.mark.long
def test_labels_by_keyboard_teach_a_draft_that_can_be_taken_back(labeller, own_store):
    enter(labeller, "Pairs to draw", "4")
    shown = pair_on_screen(labeller)
    with failing(labeller, "labels/label"):
        labeller.keyboard.press("y")
        alert(labeller, "may not have been stored")
    with slow(labeller, "labels/label", holding='"different"'):
        for key in "yn?":
            shown = pair_on_screen(labeller, shown)
            labeller.keyboard.press(key)
        expect(labeller.get_by_text("In the store: 1 match.")).to_be_visible()
        expect(labeller.get_by_text("Storing 2 labels…")).to_be_visible()
    expect(labeller.get_by_text("In the store: 1 different, 1 match, 1 unsure.")).to_be_visible()
    expect(labeller.get_by_text("Storing")).to_have_count(0)
    pair_on_screen(labeller, shown)
    labeller.keyboard.press("u")
    expect(labeller.locator(".values th .record")).to_have_text(shown)
    expect(labeller.get_by_text("In the store: 1 different, 1 match.")).to_be_visible()

    with slow(labeller, "draft/learn"):
        for _ in range(2):
            click(labeller, "Label", "link")
            click(labeller, "Learn again")
    expect(labeller.get_by_role("status")).to_contain_text("learned policy")
    idle(labeller)
    expect(labeller.get_by_text("already holds")).to_have_count(0)
    click(labeller, "Gained")
    expect(labeller.locator(".tag[data-kind=gained]").first).to_contain_text("now merges")
    assert own_store.policies() == []
    click(labeller, "Restore previous")
    expect(labeller.get_by_label("Policy text")).to_have_value(POLICY)


@pytest.mark.long
def test_an_audit_hides_the_score_and_ends_with_intervals(labeller, own_bench, own_store, tmp_path):
    click(labeller, "To audit")
    with labeller.expect_response("**/blind-pair?*") as answer:
        enter(labeller, "Pairs to draw", "60")
    assert set(answer.value.json()) == {"left", "right", "fields", "others", "run"}
    shown = pair_on_screen(labeller)
    labeller.reload()
    assert pair_on_screen(labeller) == shown
    expect(labeller.locator(".verdict, .rule, .values a")).to_have_count(0)

    tables = own_bench.store.tables
    first, *others = latest_sample(tables, AUDIT).pairs
    assert [key.rpartition("\x01")[2] for key in (first.left, first.right)] == shown
    store_labels(tables, [Label(one.left, one.right, "match") for one in others])
    labeller.keyboard.press("n")
    precision = labeller.locator("[data-figure=precision]")
    expect(precision).to_contain_text("% to ")
    idle(labeller)
    assert standing_labels(tables)[first.left, first.right] == "different"
    interval = precision.locator(".note").inner_text()
    own_store.report().save(tmp_path / "report.html")

    enter(labeller, "Pairs to draw", "20")
    alert(labeller, "audit has 60 pairs")
    others = [DrawnPair(one.left, first.right, one.stratum, 1) for one in others[:20]]
    keep_sample(tables, AUDIT, 1, others)
    labeller.reload()
    click(labeller, "Show the estimate so far")
    expect(labeller.get_by_text("too few labels")).to_be_visible()

    labeller.goto((tmp_path / "report.html").as_uri())
    expect(precision).to_contain_text(interval)

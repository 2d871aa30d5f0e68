"""Review, Look and Decisions in Chromium: what is stored is what the steward saw."""

import re

import pytest
from playwright.sync_api import expect

import matching
from matching.web.workbench.access import TokenGate
from tests.web.browsing import (
    alert,
    click,
    enter,
    failing,
    idle,
    pair_on_screen,
    question,
    slow,
)
from tests.web.client import Client
from tests.web.conftest import bench_of
from tests.web.people import FORMULA, HOSTILE_IDS, ODD_COLUMN, SCRIPT


@pytest.fixture
def steward(page, serve, own_bench):
    page.goto(f"{serve(own_bench)}#review")
    return page


def decided(bench):
    return [one.action for one in bench.store.decisions()]


def open_hostile_cluster(page):
    click(page, "Look", "link")
    enter(page, "Search", HOSTILE_IDS[0])
    expect(page.get_by_role("heading", name="Records with")).to_be_visible()
    page.locator("tr.action").first.click()


def split_off(page, *records):
    for record in records:
        page.get_by_label(f"Select {record}").check()
    click(page, "Split off")


@pytest.mark.long
def test_review_split_and_apply_now(steward, own_bench, own_store):
    skipped = pair_on_screen(steward)
    steward.keyboard.press("s")
    merged = pair_on_screen(steward, skipped)
    enter(steward, "Why", SCRIPT)
    steward.keyboard.press("m")
    rejected = pair_on_screen(steward, merged)
    steward.keyboard.press("m")
    pair_on_screen(steward, rejected)
    steward.keyboard.press("u")
    expect(steward.locator(".values th .record")).to_have_text(rejected)
    pair_on_screen(steward)
    # After the first merge, this rejection parts a cluster.
    steward.once("dialog", lambda question: question.accept())
    steward.keyboard.press("r")
    expect(steward.locator(".log .entry .tag")).to_have_text(["reject", "merge", "merge"])

    open_hostile_cluster(steward)
    with slow(steward, "split"):
        split_off(steward, *HOSTILE_IDS[-2:])
        expect(steward.get_by_label(f"Select {HOSTILE_IDS[1]}")).to_be_disabled()
    expect(steward.get_by_role("status")).to_contain_text("2 records will be apart")
    steward.reload()
    expect(steward.locator(".pending .entry")).to_contain_text("from the next run")
    idle(steward)
    split_off(steward, *HOSTILE_IDS[-2:])
    alert(steward, "Decision 5 already says so")

    click(steward, "Override dob")
    enter(steward, "New value of dob", "never")
    alert(steward, "takes a date")
    expect(steward.get_by_label("New value of dob")).to_have_value("never")
    enter(steward, "New value of dob", "1943-06-01")
    born = steward.locator(".golden-value", has_text="dob")
    expect(born).to_contain_text("1943-06-01 from the next run")

    click(steward, "Apply now")
    expect(steward.get_by_role("progressbar")).to_be_visible()
    expect(steward.get_by_text("Cluster of 6 records")).to_be_visible()
    expect(born).to_contain_text(f"1943-06-01override{HOSTILE_IDS[0]}")
    keys = dict(own_store.table("match_keys").select("record_id", "match_key").collect())
    assert keys[merged[0]] == keys[merged[1]]
    assert keys[rejected[0]] != keys[rejected[1]]
    assert keys[HOSTILE_IDS[0]] != keys[HOSTILE_IDS[-1]] == keys[HOSTILE_IDS[-2]]

    click(steward, "Decisions", "link")
    states = ["in effect", "in effect", "in effect", "undone", "in effect"]
    expect(steward.locator(".entry .state")).to_have_text(states)
    enter(steward, "Search", f"ann {merged[0]} harmed")
    expect(steward.locator(".entry")).to_have_count(1)
    expect(steward.locator(".entry q")).to_have_text([SCRIPT])
    click(steward, "Undo decision 1")
    expect(steward.locator(".entry .state")).to_contain_text("in effect until the next run")


def test_a_page_that_is_left_takes_no_keys_and_keeps_its_place(page, serve, caller_bench):
    page.goto(f"{serve(caller_bench)}#review")
    first = pair_on_screen(page)
    page.keyboard.press("s")
    second = pair_on_screen(page, first)
    with slow(page, "decide"):
        page.keyboard.press("r")
        third = pair_on_screen(page, second)
        for name in ("Look", "Review", "Look"):
            click(page, name, "link")
    expect(page.locator("tr.action").first).to_be_visible()
    idle(page)
    page.keyboard.type("Smith")
    page.go_back()
    assert pair_on_screen(page) == third
    expect(page.locator(".remaining")).to_contain_text("1 skipped")
    idle(page)
    assert decided(caller_bench) == ["reject"]


def test_a_second_press_cannot_decide_a_pair_unseen(steward, own_bench):
    steward.set_viewport_size({"width": 1400, "height": 400})
    first = pair_on_screen(steward)
    idle(steward)
    steward.evaluate(
        """async () => {
          const event = () => new KeyboardEvent("keydown", { key: "m", bubbles: true });
          const press = () => document.body.dispatchEvent(event());
          scrollTo(0, 300);
          press();
          await new Promise(requestAnimationFrame);
          press();
        }"""
    )
    pair_on_screen(steward, first)
    idle(steward)
    assert (steward.evaluate("scrollY"), decided(own_bench)) == (0, ["merge"])
    expect(steward.locator(".sheet")).to_be_focused()

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    steward.route("**/api/decide", lose_the_answer, times=1)
    steward.keyboard.press("r")
    expect(steward.locator(".log .entry .tag")).to_have_text(["reject", "merge"])
    expect(steward.get_by_role("alert")).to_have_count(0)


@pytest.mark.long
def test_failures_and_refusals_are_shown_and_the_page_stays_true(steward, own_store, serve):
    first = pair_on_screen(steward)
    with failing(steward, "decide"):
        enter(steward, "Why", "one household")
        steward.keyboard.press("m")
        alert(steward, f"{first[0]} and {first[1]} may not have been stored")
    pair_on_screen(steward, first)
    steward.keyboard.press("s")
    expect(steward.locator(".values th .record")).to_have_text(first)
    expect(steward.get_by_label("Why")).to_have_value("one household")
    pair_on_screen(steward)
    steward.keyboard.press("m")
    expect(steward.locator(".log q")).to_have_text("one household")
    after = pair_on_screen(steward, first)
    with failing(steward, "undo"):
        steward.keyboard.press("u")
        alert(steward, "may not have been undone")
    assert pair_on_screen(steward) == after

    with bench_of(own_store) as second, slow(steward, "decide"):
        steward.keyboard.press("r")
        click(steward, "Look", "link")
        assert Client(serve(second, TokenGate("bo"))).decide("reject", *after, 1) == {"decision": 2}
    alert(steward, "bo has since stored decision 2: reject")
    assert own_store.table("decisions").count() == 2


def test_a_page_that_a_newer_run_has_outdated_stores_nothing(steward, own_bench, own_store):
    open_hostile_cluster(steward)
    expect(steward.get_by_text("Cluster of 8 records")).to_be_visible()
    idle(steward)
    own_store.unmerge(HOSTILE_IDS[-1])
    matching.run(None, None, own_store.location, spark=own_store.spark)
    split_off(steward, HOSTILE_IDS[1])
    alert(steward, "run 2 has finished since. The cluster of")
    alert(steward, "has gone from 8 to 7 records")
    expect(steward.get_by_text("Cluster of 7 records")).to_be_visible()
    assert max(one.number for one in own_bench.store.decisions()) == 1


@pytest.mark.long
def test_a_decision_that_parts_a_sure_cluster_is_asked_about_first(steward, own_bench, own_store):
    pair = pair_on_screen(steward)
    own_store.reject(HOSTILE_IDS[0], pair[0], by="ann")
    own_store.merge(HOSTILE_IDS[1], pair[1], by="ann")
    with question(steward, accept=False) as asked:
        steward.keyboard.press("m")
    assert "which are in one cluster now" in asked[0]
    alert(steward, "was not stored. You cancelled it.")
    assert decided(own_bench) == ["reject", "merge"]
    click(steward, "Look", "link")
    for record in pair:
        enter(steward, "Search", record)
        steward.get_by_label(f"Select {record}").check()
    click(steward, "Compare two")
    with question(steward, accept=True):
        click(steward, "Merge them")
    click(steward, "Review", "link")
    expect(steward.locator(".log .entry .tag")).to_have_text(["merge", "merge", "reject"])


def test_any_two_records_can_be_compared_and_a_failed_read_tried_again(page, serve, warm_bench):
    page.goto(f"{serve(warm_bench)}#look")
    page.get_by_label("Select C").first.check()
    with failing(page, "search?*"):
        enter(page, "Search", HOSTILE_IDS[0])
        alert(page, "does not answer")
    click(page, "Try again")
    expect(page.locator("tr.action")).to_have_count(1)
    page.get_by_label(f"Select {HOSTILE_IDS[0]}").check()
    click(page, "Compare two")
    expect(page.get_by_role("dialog")).to_contain_text("In different clusters")


def test_every_page_fits_a_phone_and_names_its_controls(page, serve, warm_bench):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(serve(warm_bench))
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_count(6)
    for link in page.get_by_role("navigation").get_by_role("link").all():
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        idle(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        heard = page.locator("body").aria_snapshot()
        assert "[level=1]" in heard
        nameless = r"- (button|link|textbox|checkbox|combobox|slider|img|columnheader)(?! \")"
        assert re.findall(nameless, heard) == []


def test_what_a_record_holds_stays_text(page, serve, warm_bench):
    page.goto(serve(warm_bench))
    click(page, "contact", "tab")
    enter(page, "Least score", "100")
    row = page.locator("tr.action", has_text=HOSTILE_IDS[1])
    while not page.locator(".trial > [aria-busy=false]").inner_text().count(HOSTILE_IDS[1]):
        click(page, "Next")
    row.click()
    expect(page.get_by_role("dialog")).to_contain_text(SCRIPT)
    click(page, "Close")

    click(page, "Look", "link")
    enter(page, "Search", f"{FORMULA} </SCRIPT>")
    expect(page.locator("tr.action")).to_have_count(len(HOSTILE_IDS))
    page.locator("tr.action").last.click()
    golden = page.locator(".golden")
    expect(golden).to_contain_text(f"{FORMULA}first_non_empty{HOSTILE_IDS[0]}")
    expect(golden).to_contain_text(ODD_COLUMN)
    expect(page.locator(".graph circle title").first).to_contain_text(SCRIPT)
    page.locator("tr.action").nth(1).click()
    expect(page.get_by_role("dialog")).to_contain_text(FORMULA)
    assert page.locator("main img, main script, dialog img, dialog script").count() == 0

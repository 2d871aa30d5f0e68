"""Tune in Chromium: no edit is lost, and nothing is saved that the page does not show."""

import pytest
from playwright.sync_api import expect

import matching
from matching.policy.loading import load_policy
from matching.web.workbench.bench import open_bench
from matching.web.workbench.draft import Draft
from tests.web.browsing import (
    alert,
    click,
    enter,
    failing,
    figure,
    idle,
    least_contrast,
    second_tab,
    slow,
)
from tests.web.conftest import bench_of
from tests.web.people import POLICY, people

BY_EMAIL = "  email: {window: [email], rules: [contact]}\n"
MERGE_AT = "Score of threshold 1"


@pytest.fixture
def tune(page, serve, warm_bench, policy_file, monkeypatch):
    monkeypatch.setattr(warm_bench, "draft", Draft(load_policy(policy_file), policy_file))
    page.goto(serve(warm_bench))
    expect(figure(page, "matched")).to_be_visible()
    return page


def save(page):
    click(page, "Save")
    expect(page.get_by_text("No unsaved changes")).to_be_visible()


def test_every_change_can_be_taken_back_and_made_again(tune, store, warm_bench, policy_file):
    click(tune, "All rules")
    expect(figure(tune, "matched")).to_have_text(f"{store.runs()[0].matched}")
    for score in ("16", "17", "19"):
        enter(tune, MERGE_AT, score)
    idle(tune)
    click(tune, "Changes", "tab")
    expect(tune.locator(".tag[data-kind=lost]").first).to_contain_text("no longer merges")
    pivots = warm_bench.sample().outcome(warm_bench.draft.policy, None).pivots
    for group in tune.locator(".group").all():
        one, other = (f"default\x01{name}" for name in group.locator(".record").all_inner_texts())
        assert pivots[one] != pivots[other]
    for action in ("Remove rule", "Read file"):
        click(tune, action)
        click(tune, "Restore previous")
        idle(tune)
        expect(tune.get_by_label(MERGE_AT)).to_have_value("19")
    for score in ("17", "16", "15"):
        click(tune, "Restore previous")
        expect(tune.get_by_label(MERGE_AT)).to_have_value(score)
    tune.keyboard.press("Control+Shift+Z")
    expect(tune.get_by_label(MERGE_AT)).to_have_value("16")
    save(tune)
    assert policy_file.read_text() == POLICY.replace("at: 15", "at: 16")


def test_edits_that_outrun_the_server_do_what_they_showed(tune, warm_bench, policy_file):
    expect(tune.locator(".weights")).to_have_text("up to 24")  # 4 of them for a rare surname.
    with slow(tune, "draft/edit"):
        enter(tune, "Weight of dob", "4")
        tune.get_by_label("Options of dob").select_option("levels")
        tune.get_by_label("Remove first_name", exact=True).dblclick()
        enter(tune, "New level of dob", "1")
        alert(tune, "dob already has the level 1.0")
        tune.get_by_label(MERGE_AT).fill("5")
        click(tune, "Save")
    expect(tune.get_by_role("status")).to_contain_text("Saved")
    rule = load_policy(policy_file).settings.rules["person"]
    assert [one.field for one in rule.compare] == ["last_name", "dob"]
    assert (rule.compare[1].levels, rule.thresholds[0].at) == ({"1.0": 4, "else": 0}, 5)
    expect(tune.locator(".warning")).to_contain_text("`merge` at 5 is under `notify` at 9")


def test_an_edit_whose_request_fails_is_saved_later_or_not_at_all(tune, policy_file):
    with failing(tune, "draft/edit"):
        enter(tune, MERGE_AT, "18")
        alert(tune, "Your last edit is not in the draft")
        with tune.expect_event("requestfailed"):
            click(tune, "Save")
        alert(tune, "Your last edit is not in the draft")
        expect(tune.get_by_role("status")).to_have_count(0)
    save(tune)
    assert policy_file.read_text() == POLICY.replace("at: 15", "at: 18")


def test_a_tab_cannot_save_or_publish_what_another_tab_made(tune, store, policy_file):
    other = second_tab(tune)
    expect(figure(other, "matched")).to_be_visible()
    enter(tune, MERGE_AT, "60")
    idle(tune)
    for action in ("Publish", "Save"):
        with other.expect_response(f"**/draft/{action.lower()}"):
            click(other, action)
        alert(other, "changed in another tab")
    with other.expect_download():
        click(other, "Download", "link")
    alert(other, "which is out of date")
    assert (store.policies(), policy_file.read_text()) == ([], POLICY)
    click(other, "Show the present draft")
    expect(other.get_by_label(MERGE_AT)).to_have_value("60")


def test_a_draft_that_the_next_run_would_refuse_is_not_published(tune, store):
    click(tune, "Whole policy", "tab")
    tune.get_by_label("Policy text").fill(POLICY.replace("email: text", "email: {column: mail}"))
    click(tune, "Publish")
    alert(tune, 'the input has no column "mail"')
    assert store.policies() == []
    click(tune, "Versions")
    expect(tune.get_by_role("dialog")).to_contain_text("used by run 1")
    click(tune, "Open as draft")
    expect(tune.get_by_label("Policy text")).to_have_value(POLICY)


def test_the_buttons_that_remove_are_large_and_clear(tune):
    crosses = tune.locator("button.icon")
    boxes = [one.bounding_box() for one in crosses.all()]
    assert min(min(box["width"], box["height"]) for box in boxes) >= 24
    for scheme in ("light", "dark"):
        tune.emulate_media(color_scheme=scheme)
        assert least_contrast(crosses) >= 4.5


def test_a_reduction_is_named_with_its_part_and_levels_are_in_the_order_tried(tune):
    click(tune, "Whole policy", "tab")
    text = POLICY.replace("{1: 6, 0.9: 4, else: -3}", "{else: -3, 0.9: 4, 0.95: 3, exact: 2}")
    reduction = "    reduce: [{fields: [{field: dob, part: year}], weight: 2}]\n    thresholds:\n"
    tune.get_by_label("Policy text").fill(text.replace("    thresholds:\n", reduction))
    click(tune, "person", "tab")
    expect(tune.locator(".grow")).to_have_text("dob.year")
    levels = tune.locator(".chips").first.locator(".chip > span")
    expect(levels).to_have_text(["exact", "0.95", "0.9", "else"])


@pytest.mark.long
def test_the_editor_stays_and_results_return_after_mistakes(tune, warm_bench):
    click(tune, "Whole policy", "tab")
    editor = tune.get_by_label("Policy text")
    editor.fill("rules: [")
    idle(tune)
    alert(tune, "policy.yaml")
    tune.reload()  # With no rule to show, the page opens on the editor.
    editor.fill(POLICY.replace("email: text", 'email: {from: "lower(email"}'))
    click(tune, "Reload with the new mapping")
    alert(tune, "The sample was not reloaded")
    editor.fill(POLICY)
    expect(figure(tune, "matched")).to_be_visible()
    expect(editor).to_be_visible()


def test_a_least_score_leaves_only_links_between_the_records_shown(tune):
    enter(tune, "Least score", "21")
    idle(tune)
    group = tune.locator(".group:has(tr.action:nth-child(3))").first
    shown = set(group.locator(".record").all_inner_texts())
    for row in group.locator("tr.action").all()[1:]:
        assert float(row.locator(".score").inner_text()) >= 21
        row.click()
        ends = tune.locator(".values th .record")
        expect(ends).to_have_count(2)
        assert set(ends.all_inner_texts()) < shown
        click(tune, "Close")


@pytest.mark.long
def test_a_partial_sample_comes_back_with_its_mapping(page, serve, own_bench):
    def records_shown():
        idle(page)
        return page.locator(".group .record").all_inner_texts()

    own_bench.reload_sample(100)
    page.goto(serve(own_bench))
    click(page, "Whole policy", "tab")
    expect(figure(page, "matched")).to_be_visible()
    first = records_shown()
    page.get_by_label("Policy text").fill(POLICY.replace("window: [zip]", "window: [last_name]"))
    click(page, "Reload with the new mapping")
    expect(figure(page, "matched")).to_be_visible()
    assert records_shown() != first
    click(page, "Restore previous")
    expect(page.locator(".group .record")).to_have_text(first)


@pytest.mark.long
def test_an_earlier_version_opens_with_the_thesaurus_that_it_had(page, serve, spark, tmp_path):
    text = POLICY.replace("using: levenshtein", "using: synonym, thesaurus: names.csv")
    store, names = tmp_path / "store", tmp_path / "names.csv"
    for words in ("bob,robert", "bill,william"):
        names.write_text(words)
        policy = matching.parse_policy(text, folder=str(tmp_path))
        if store.exists():
            matching.open_store(store, spark).publish(policy)
        else:
            matching.run(policy, people()[:20], store, spark=spark)
    with bench_of(matching.open_store(store, spark)) as bench:
        page.goto(serve(bench))
        expect(page.get_by_text("As the store has it")).to_be_visible()
        click(page, "Versions")
        page.get_by_role("row", name="given to run 1").get_by_role("button").click()
        expect(page.get_by_text("Not saved")).to_be_visible()
        enter(page, MERGE_AT, "16")
        idle(page)
        assert bench.draft.policy.resources.files == {"names.csv": "bob,robert"}


def test_a_pair_opens_by_keyboard_and_its_sections_by_a_click(tune):
    tune.locator("tr.action").first.press("Enter")
    for name in ("Windows", "person"):
        section = tune.get_by_role("dialog").locator(
            "details", has=tune.get_by_role("heading", name=name)
        )
        was_open = section.get_attribute("open") is not None
        section.locator("summary").click()
        expect(section.locator("table")).to_be_visible(visible=not was_open)


def test_without_a_store_mistakes_show_in_place_and_a_new_pass_shows_its_gains(
    page, serve, spark, policy_file
):
    narrow = POLICY.replace(BY_EMAIL, "")
    policy_file.write_text(narrow)
    with open_bench(spark, None, policy_file, people()) as bench:
        page.goto(serve(bench))
        click(page, "contact", "tab")
        enter(page, "Weight of email", "40")
        alert(page, "weights total 90, not 100")
        expect(page.get_by_role("button", name="Save", exact=True)).to_be_disabled()
        enter(page, "Weight of first_name", "60")
        expect(page.get_by_role("alert")).to_have_count(0)

        policy_file.write_text(f"{POLICY}# someone else's work\n")
        click(page, "Save")
        alert(page, "has changed on disk")
        with page.expect_download() as download:
            click(page, "Download", "link")
        draft = narrow.replace("email, weight: 50", "email, weight: 40").replace(": 50", ": 60")
        assert download.value.path().read_text() == draft

        click(page, "Whole policy", "tab")
        page.get_by_label("Policy text").fill(draft.replace("golden:", f"{BY_EMAIL}golden:"))
        click(page, "Reload with the new mapping")
        click(page, "Changes", "tab")
        expect(page.locator(".tag[data-kind=gained]").first).to_contain_text("now merges")
        expect(page.locator(".passes tbody td:first-child")).to_have_text(["zip", "born", "email"])

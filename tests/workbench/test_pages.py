"""The workbench as a person uses it, in Chromium."""

from playwright.sync_api import expect

import matching
from matching.workbench.bench import open_bench
from tests.workbench.people import FORMULA, HOSTILE_IDS, ODD_COLUMN, POLICY, SCRIPT, people


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def figure(page, name):
    return page.locator(f"[data-figure={name}] .value > span").first


def pair_on_screen(page, other_than=None):
    names = page.locator(".values th .record")
    expect(names).to_have_count(2)
    if other_than:
        expect(names).not_to_have_text(other_than)
    return names.all_inner_texts()


def test_tune_restore_publish_review_and_the_next_run_honours_it_all(
    page, serve, own_store, policy_file, links
):
    with open_bench(own_store.spark, own_store.location, policy_file, steward="ann") as bench:
        page.goto(serve(bench))
        click(page, "All rules")
        matched = f"{own_store.runs()[0].matched}"
        expect(figure(page, "matched")).to_have_text(matched)

        enter(page, "Score of threshold 1", "19")
        expect(figure(page, "matched")).not_to_have_text(matched)
        click(page, "Changes", "tab")
        expect(page.locator(".tag.lost").first).to_contain_text("no longer merges")
        click(page, "Restore previous")
        expect(page.get_by_label("Score of threshold 1")).to_have_value("15")
        expect(figure(page, "matched")).to_have_text(matched)

        enter(page, "Score of threshold 2", "8.5")
        click(page, "Save")
        expect(page.get_by_role("status")).to_contain_text("Saved")
        tuned = POLICY.replace("at: 9,", "at: 8.5,")
        assert policy_file.read_text() == tuned
        click(page, "Publish")
        expect(page.get_by_role("status")).to_contain_text("version 1")
        click(page, "Versions")
        expect(page.get_by_role("dialog")).to_contain_text("ann")
        click(page, "Close")

        click(page, "Review", "link")
        skipped = pair_on_screen(page)
        page.keyboard.press("s")
        merged = pair_on_screen(page, skipped)
        enter(page, "Why", SCRIPT)
        page.keyboard.press("m")
        rejected = pair_on_screen(page, merged)
        page.keyboard.press("m")
        pair_on_screen(page, rejected)
        page.keyboard.press("u")
        expect(page.locator(".values th .record")).to_have_text(rejected)
        page.keyboard.press("r")
        expect(page.locator(".log .tag")).to_have_text(["reject", "merge"])
        expect(page.locator(".log")).to_contain_text("from the next run")
        expect(page.locator(".log")).to_contain_text(SCRIPT)

        click(page, "Look", "link")
        enter(page, "Search", HOSTILE_IDS[0])
        page.locator("tr.action").first.click()
        for record in HOSTILE_IDS[-2:]:
            page.get_by_label(f"Select {record}").check()
        click(page, "Split off")
        expect(page.get_by_text("From the next run, 2 records will be apart")).to_be_visible()

        matching.run(None, None, own_store.location, spark=own_store.spark)
        assert own_store.policy().text == tuned
        keys = dict(own_store.table("match_keys").select("record_id", "match_key").collect())
        assert keys[merged[0]] == keys[merged[1]]
        assert keys[rejected[0]] != keys[rejected[1]]
        assert keys[HOSTILE_IDS[0]] != keys[HOSTILE_IDS[-1]] == keys[HOSTILE_IDS[-2]]

        page.reload()
        expect(page.get_by_role("heading", name="Cluster of 6 records")).to_be_visible()
        click(page, "Review", "link")
        expect(page.locator(".log").get_by_text("in effect")).to_have_count(3)
        bench.open_run().warmed.wait()


def test_mistakes_show_in_place_and_lose_nothing(page, serve, spark, policy_file):
    with open_bench(spark, None, policy_file, people()) as bench:
        page.goto(serve(bench))
        click(page, "contact", "tab")
        enter(page, "Weight of email", "40")
        expect(page.get_by_role("alert")).to_contain_text("weights total 90, not 100")
        expect(page.get_by_label("Weight of email")).to_have_value("40")
        expect(page.get_by_role("button", name="Save", exact=True)).to_be_disabled()
        enter(page, "Weight of first_name", "60")
        expect(page.get_by_role("alert")).to_have_count(0)

        policy_file.write_text(f"{POLICY}# someone else's work\n")
        click(page, "Save")
        expect(page.get_by_role("alert")).to_contain_text("has changed on disk")
        assert policy_file.read_text().endswith("# someone else's work\n")
        with page.expect_download() as download:
            click(page, "Download", "link")
        draft = POLICY.replace("email, weight: 50", "email, weight: 40").replace(": 50", ": 60")
        assert download.value.path().read_text() == draft

        click(page, "Whole policy", "tab")
        page.get_by_label("Policy text").fill(draft.replace("email: text", "email: email"))
        click(page, "Reload with the new mapping")
        expect(figure(page, "matched")).to_be_visible()


def test_what_a_record_holds_stays_text(page, serve, warm_bench):
    page.goto(serve(warm_bench))
    click(page, "contact", "tab")
    enter(page, "Least score", "100")
    row = page.locator("tr.action", has_text=HOSTILE_IDS[1])
    while not page.locator(".trial:not([aria-busy])").inner_text().count(HOSTILE_IDS[1]):
        click(page, "Next")
    row.click()
    expect(page.get_by_role("dialog")).to_contain_text(SCRIPT)
    click(page, "Close")

    click(page, "Look", "link")
    enter(page, "Search", f"{FORMULA} </SCRIPT>")
    expect(page.locator("tr.action")).to_have_count(len(HOSTILE_IDS))
    page.locator("tr.action").last.click()
    golden = page.locator("section", has_text="Golden record")
    expect(golden.locator("tr", has_text="first_non_empty")).to_contain_text(
        f"{FORMULA}first_non_empty{HOSTILE_IDS[0]}"
    )
    expect(golden).to_contain_text(ODD_COLUMN)
    expect(page.locator(".graph circle title").first).to_contain_text(SCRIPT)
    page.locator("tr.action").nth(1).click()
    expect(page.get_by_role("dialog")).to_contain_text(FORMULA)
    assert page.locator("main img, main script, dialog img, dialog script").count() == 0

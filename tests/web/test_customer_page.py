"""A customer's page and the overview in Chromium, on clusters that are known by construction."""

import pytest
from playwright.sync_api import expect

import matching
from tests.web import callers
from tests.web.browsing import alert, click, enter, idle, question
from tests.web.conftest import bench_of


@pytest.fixture
def look(page, serve, caller_bench):
    """Opens a record of the source crm."""
    page.goto(f"{serve(caller_bench)}#decisions")
    root = page.url.partition("#")[0]

    def opened(record):
        page.goto(f"{root}#look?source=crm&id={record}")
        expect(page.locator("tr.current")).to_contain_text(record)
        idle(page)

    return opened


def run(store, records=None, **more):
    return matching.run(None, records, store.location, spark=store.spark, **more)


def override(page, column, value):
    click(page, f"Override {column}")
    enter(page, f"New value of {column}", value)


def test_a_split_says_what_else_parts_and_an_override_stays_with_the_customer(
    page, look, caller_bench
):
    look("ann2")
    page.get_by_label("Select ann2").check()
    with question(page, accept=False) as asked:
        click(page, "Split off")
    assert "also parts Ann Lee (ann1) from Bo Diaz (bo)" in asked[0]
    alert(page, "You cancelled it")
    click(page, "Dismiss")

    look("bo")
    page.get_by_label("Select bo").check()
    click(page, "Split off")
    expect(page.locator(".pending .entry")).to_have_count(1)
    idle(page)
    click(page, "Override town")
    expect(page.get_by_label("Ann Lee (ann1), Annie Lee (ann2)")).to_be_checked()
    enter(page, "New value of town", "Ripon")
    expect(page.locator(".pending")).to_contain_text("A run applies all 2 waiting decisions")
    idle(page)
    override(page, "town", "Ripon")
    alert(page, "Decision 2 already says so")
    assert [one.left for one in caller_bench.store.decisions() if one.column] == ["crm\x01ann1"]
    page.get_by_label("Select ann1").check()
    with question(page, accept=False) as asked:
        click(page, "Split off")
    assert "The override of town (decision 2) leaves with Ann Lee (ann1)" in asked[0]

    enter(page, "Search", "ripon")
    expect(page.locator("tr.action")).to_contain_text(["ann1 override of town: Ripon"])
    click(page, "Decisions", "link")
    enter(page, "Search", "split from the next run")
    expect(page.get_by_role("heading", name="1 decision with")).to_be_visible()


def test_a_large_cluster_is_paged_and_a_refused_merge_says_why_in_view(page, look, caller_store):
    look("desk00")
    page.get_by_label("Select desk01").check()
    click(page, "Next")
    page.get_by_label("Select desk44").check()
    expect(page.get_by_role("button", name="Split off 2")).to_be_enabled()

    caller_store.reject("ann1", "c0", by="bo")
    look("ann1")
    click(page, "Compare with another")
    enter(page, "Search", "c0")
    page.get_by_label("Select c0").check()
    page.set_viewport_size({"width": 1400, "height": 400})
    click(page, "Compare two")
    expect(page.get_by_role("dialog")).to_contain_text("Already decided for these clusters")
    page.get_by_role("button", name="Merge them").dispatch_event("click")
    refusal = page.get_by_role("alert").filter(has_text="contradicts decision 1")
    expect(refusal).to_be_in_viewport(ratio=1)

    page.keyboard.press("Escape")
    click(page, "Tune", "link")
    click(page, "Next members")
    expect(page.locator(".group", has_text="desk44")).to_contain_text("31–44 of 44")


@pytest.mark.long
def test_a_customers_history_and_a_key_that_comes_back(page, look, caller_store):
    def key_of(record):
        return caller_store.table("match_keys").where(f"record_id = '{record}'").first().match_key

    own = key_of("c0")
    caller_store.merge("ann1", "c0", by="bo", why="moved house")
    caller_store.override("ann1", {"town": "Ripon"}, by="bo")
    run(caller_store)
    look("c0")
    expect(page.locator(".log .entry")).to_have_count(2)
    latest, first = page.locator(".timeline > li").all()
    expect(latest).to_contain_text("Run 2")
    expect(latest).to_contain_text("Joined: crm:c0")
    expect(latest).to_contain_text("town Leeds → Ripon")
    expect(first).to_contain_text("Began with crm:ann1")

    click(page, "Undo decision 1")
    expect(page.locator(".pending")).to_contain_text("in effect until the next run")
    click(page, "Apply now")
    expect(page.get_by_role("heading", name="Caller 0")).to_be_visible()
    enter(page, "Search", own)
    expect(page.locator("tr.action .record")).to_have_text(["crm:c0"])
    look("ann1")
    expect(page.locator(".timeline > li").first).to_contain_text("Left: crm:c0")
    with page.expect_popup() as report:
        click(page, "Report", "link")
    expect(report.value.get_by_text("That count is this run's alone")).to_be_visible()


@pytest.mark.long
def test_the_overview_shows_a_stopped_night_until_an_input_is_published(page, look, caller_store):
    broken = callers.records().query("source == 'web'").assign(town=None, name=None)
    with pytest.raises(matching.LimitError) as stopped:
        run(caller_store, broken, changes=True)
    click(page, "Overview", "link")
    reason = page.locator(".stopped .notice").first.inner_text()
    assert len(reason) > 20 and reason in str(stopped.value)
    expect(page.locator(".stopped tbody tr").first).to_contain_text("updatedweb:o")
    assert "Caller" not in page.locator(".stopped").inner_text()
    expect(page.get_by_role("link", name="To review: 300")).to_be_visible()
    expect(page.locator(".figure", has_text="Longest wait")).to_contain_text("Under a day")

    run(caller_store, broken, changes=True, accept=True)
    page.reload()
    expect(page.get_by_text("Accepted in spite of a check").first).to_be_visible()
    expect(page.locator(".stopped")).to_have_count(0)
    expect(page.locator(".trends").get_by_role("img", name="runs 1 to 2").first).to_be_visible()


@pytest.mark.parametrize("method", ["profile", pytest.param("average", marks=pytest.mark.long)])
def test_clustering_is_explained_by_its_own_figures(page, serve, spark, tmp_path, method):
    policy = f"""
    version: 1
    record: {{id: id}}
    fields: {{name: text, phone: text, email: text, town: text}}
    rules:
      same:
        scoring: points
        compare:
          - {{field: phone, levels: {{1: 10, else: 0}}}}
          - {{field: email, levels: {{1: 9, else: 0}}}}
          - {{field: town, levels: {{1: 1, else: -20}}}}
        thresholds: [{{at: 8, action: merge}}]
    passes: {{name: {{window: [name]}}}}
    clustering: {{method: {method}}}
    """
    records = callers.records()[:3].assign(name="Lee", town=["Leeds", None, "York"])
    matching.run(matching.parse_policy(policy), records, tmp_path / "store", spark=spark)
    with bench_of(matching.open_store(tmp_path / "store", spark)) as bench:
        page.goto(f"{serve(bench)}#look?source=default&id=ann1")
        expect(page.get_by_text("Choose it to see the groups' score")).to_be_visible()
        page.locator("tr.action", has_text=method).click()
        # The mean of 9 and -20; or their sum, less 1 as a group of two has two chances to agree.
        score = {"average": "-5.5", "profile": "-12"}[method]
        expect(page.locator(".verdict")).to_contain_text(f"score {score}; it joins from 8")

"""A family in Chromium: its household, its ties, and a record that fits two of its members."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

import matching
from matching.web.workbench.open_run import OpenRun
from tests.web.browsing import click, enter, idle, pair_on_screen, question
from tests.web.conftest import bench_of

POLICY = """\
version: 1
record: {id: id}
fields: {name: {type: name, from: trim(name)}, born: date, home: address, phone: phone}
rules:
  same:
    compare: [{field: home, weight: 100}]
    thresholds: [{at: 100, action: merge}]
passes: {home: {window: [home]}}
guards: {no_conflict: [born]}
groupings:
  household:
    fields: {home: address}
    rules: {same: {compare: [{field: home, weight: 100}], thresholds: [{at: 100, action: merge}]}}
    passes: {home: {window: [home]}}
"""
HOME, PHONE = "1 Elm Street, Leeds", "608-653-5530"
FAMILY = pd.DataFrame(
    [
        ("j", "J Lee", None, HOME, None),
        ("jane", "Jane Lee", "1972-03-04", HOME, None),
        ("john", "John Lee", "1970-01-02", HOME, PHONE),
        ("son", "Sam Lee", "1999-05-06", "9 Oak Road, York", PHONE),
    ],
    columns=["id", "name", "born", "home", "phone"],
)


@pytest.fixture(scope="module")
def first_run(spark, tmp_path_factory):
    location = tmp_path_factory.mktemp("family") / "store"
    matching.run(matching.parse_policy(POLICY), FAMILY, location, spark=spark)
    return location


@pytest.fixture
def family(spark, first_run, tmp_path):
    location = shutil.copytree(first_run, tmp_path / "store")
    with bench_of(matching.open_store(location, spark)) as bench:
        yield bench


def test_a_record_that_fits_two_people_is_not_merged_with_both_unawares(family, serve, page):
    page.goto(f"{serve(family)}#review")
    page.get_by_label("Filter by reason").select_option("ambiguous")
    page.get_by_label("Filter by reason").blur()
    expect(page.locator(".remaining")).to_have_text("2 pairs waiting")
    assert pair_on_screen(page) == ["j", "jane"]
    expect(page.locator(".caution")).to_contain_text("See who else fits: John Lee john")
    page.keyboard.press("a")
    expect(page.get_by_role("button", name="Reject 2 pairs")).to_be_visible()
    click(page, "To merge")
    expect(page.get_by_role("button", name="Merge 1 pair")).to_be_enabled()
    click(page, "Merge 1 pair")
    pair_on_screen(page, ["j", "jane"])
    with question(page, accept=False) as asked:
        page.keyboard.press("m")
    assert "also joins Jane Lee (jane) with both records" in asked[0]
    idle(page)
    assert len(family.store.decisions()) == 1


def test_a_customers_page_has_the_household_and_each_relative_with_its_reason(family, serve, page):
    page.goto(f"{serve(family)}#look?source=default&id=john")
    expect(page.locator(".grouping")).to_contain_text("householdWith 2 others")
    assert sorted(page.locator(".fellows b").all_inner_texts()) == ["J Lee", "Jane Lee"]
    related = page.locator(".related li")
    expect(related).to_have_count(3)
    expect(related.first).to_have_text("J Lee jfits, but so does another equal in homeshares home")
    expect(related.last).to_have_text("Sam Lee sonshares phone")
    related.last.get_by_role("link").click()
    expect(page.locator(".grouping")).to_contain_text("On their own")
    expect(related).to_have_text(["John Lee johnshares phone"])

    warm = family.open_run()
    cold, key = OpenRun(family.store.tables, warm.run), warm.place("default\x01john").key
    assert cold.relatives.related(key) == warm.relatives.related(key)


def test_an_override_that_is_no_phone_number_is_asked_about(family, serve, page):
    page.goto(f"{serve(family)}#look?source=default&id=son")
    click(page, "Override phone")
    with question(page, accept=False) as asked:
        enter(page, "New value of phone", "call her mum")
    assert asked[0].startswith('"call her mum" is not a valid phone.')
    page.get_by_label("New value of phone").click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Override phone")).to_be_focused()
    assert family.store.decisions() == []

"""The report, and the commands that look at a store."""

import json
import re
import shutil
from itertools import combinations
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from playwright.sync_api import expect

import matching
from matching.cli.app import main
from matching.engine.delta.tables import DeltaTables
from matching.pipeline.in_memory import try_policy
from matching.report.page import render
from matching.report.stage.findings import findings
from tests.web.browsing import least_contrast
from tests.web.people import FORMULA, HOSTILE_IDS, ODD_COLUMN, POLICY, SCRIPT, people

MANUAL = Path(__file__).parents[2] / "docs" / "workbench.md"
PAIRINGS = [
    ("zip", "zip", "person"),
    ("zip", "zip", "contact"),
    ("born", "dob", "person"),
    ("email", "email", "contact"),
]
NEWCOMER = {"record_id": "new", "first_name": "Quetzalli", "email": FORMULA}


@pytest.fixture(scope="module")
def second_night(store, tmp_path_factory):
    """The findings of a run that added one loner."""
    location = shutil.copytree(store.location, tmp_path_factory.mktemp("night") / "store")
    records = pd.concat([people(), pd.DataFrame([NEWCOMER])]).replace({float("nan"): None})
    matching.run(None, records, location, spark=store.spark)
    return findings(DeltaTables(store.spark, str(location)), None, values=True)


def command(capsys, *arguments, status=0):
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, arguments)))
    printed = capsys.readouterr()
    assert ended.value.code == status, printed.err
    return printed.err if status else printed.out


def trial_of(keep):
    """The policy with only those pairings of a pass and a rule that `keep` admits."""
    passes = {
        f"{name}_{rule}": {"window": [field], "rules": [rule]}
        for name, field, rule in PAIRINGS
        if keep({("pass", name), ("rule", rule)})
    }
    policy = matching.parse_policy(POLICY, overrides=[f"passes={json.dumps(passes)}"])
    trial = try_policy(policy, pa.Table.from_pandas(people()))
    merges = trial.links.query("action == 'merge'")
    return set(zip(merges["left"], merges["right"], strict=True)), trial.pivots.value_counts()


def test_a_contribution_is_what_a_policy_of_that_part_alone_finds(second_night):
    assert len(second_night.contributions_before) == 5
    for part, found in second_night.contributions_before.items():
        own, sizes = trial_of(lambda pairing, part=part: part in pairing)
        others, _ = trial_of(lambda pairing, part=part: part not in pairing)
        sizes = sizes[sizes > 1]
        expected = [len(own), len(own - others), sizes.sum(), len(sizes), sizes.max()]
        names = ("links", "only", "matched", "clusters", "greatest")
        assert [found[name] for name in names] == expected


def test_the_findings_add_up(second_night, links):
    found = second_night
    assert sum(found.sizes.values()) == found.run.keys
    assert found.largest[0]["size"] == found.run.largest_cluster
    counted = sum(one["count"] for rule in found.scores for one in rule["counts"])
    assert counted == sum(found.run.links.values()) >= len(links)
    bars = [one for rule in found.scores for one in rule["counts"] if one["action"] == "notify"]
    assert sum(one["count"] for one in bars) == found.review == found.run.to_review
    assert {one.field: one.new for one in found.profile.fields if one.new} == {"first_name": 1}
    assert len(found.weakest) == 6
    for cluster in found.weakest:
        assert len(cluster["graph"]["nodes"]) == cluster["size"] > 2
        assert sum(link["weakest"] for link in cluster["graph"]["links"]) == 1


@pytest.mark.long
def test_the_report_draws_offline_and_keeps_values_as_text(page, second_night, tmp_path):
    render(second_night).save(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("[data-figure=records]")).to_contain_text("+1 from 408")
    expect(page.locator("[data-chart] svg")).to_have_count(2 + 3 + 6 + 2)
    expect(page.locator(".graph circle title", has_text=SCRIPT)).to_have_count(len(HOSTILE_IDS))
    expect(page.locator("td.common", has_text="hyperlink")).to_be_visible()
    assert page.locator("main img, main script").count() == 0
    percents = page.locator("[data-chart=scores]").last.locator("[aria-label='x-axis tick label']")
    assert max(map(float, percents.locator("text").all_text_contents())) <= 100
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert least_contrast(page.locator(".soft, .faint, th, p")) >= 4.5


@pytest.mark.parametrize("width", [390, 1280])
def test_no_label_of_a_graph_overprints_and_no_bar_crosses_a_threshold(page, second_night, width):
    def boxes(holder, selector):
        measure = "all => all.map(one => one.getBoundingClientRect().toJSON())"
        return holder.locator(selector).evaluate_all(measure)

    def overlap(one, other, sides=(("left", "right"), ("top", "bottom"))):
        return all(min(one[b], other[b]) - max(one[a], other[a]) > 0.5 for a, b in sides)

    page.set_viewport_size({"width": width, "height": 900})
    page.set_content(render(second_night).html)
    expect(page.locator("[data-chart] svg")).to_have_count(2 + 3 + 6 + 2)
    labels = boxes(page, ".graph text")
    assert len(labels) > 30
    assert not any(overlap(*two) for two in combinations(labels, 2))
    chart = page.locator("[data-chart=scores]").first
    thresholds = [one["left"] for one in boxes(chart, "[stroke-dasharray] line")]
    assert len(thresholds) == 2
    for bar in boxes(chart, "rect"):
        assert not any(bar["left"] + 1 < line < bar["right"] - 1 for line in thresholds)


def test_the_report_shows_in_a_notebooks_cell(page, second_night):
    page.set_content(render(second_night)._repr_html_())
    expect(page.frame_locator("iframe").locator("[data-chart=scores] svg")).to_have_count(2)


def test_the_manuals_examples_run_and_no_values_means_none(
    own_store, policy_file, capsys, monkeypatch
):
    def values_in(file):
        page = Path(file).read_text()
        content = page[page.index("<main") : page.index("</main>")]
        return set(re.findall(r"[\w@.]{5,}", content.lower())) & words

    monkeypatch.chdir(policy_file.parent)
    people().to_csv("customers.csv", index=False)
    blocks = re.findall(r"```(sh|python)\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    for language, block in blocks:
        for line in block.splitlines() if language == "sh" else ():
            assert command(capsys, *line.split()[1:])
        if language == "python":
            exec(block, {})
    cells = [*people().stack(), *(row[0] for row in own_store.table("golden_records").collect())]
    words = {cell.lower() for cell in cells}
    assert values_in("shareable.html") == set()
    assert len(values_in("report.html")) > 50


def test_explain_shows_the_working_and_no_control_characters(store, capsys, links):
    link = links.query("action == 'notify'").iloc[0]
    found = json.loads(
        command(capsys, "explain", store.location, link.right_id, link.left_id, "--json")
    )
    assert (found["best"], found["link"]["score"]) == (link.rule, link.score)
    printed = command(capsys, "explain", store.location, *HOSTILE_IDS[:2])
    assert printed.startswith('In one cluster. Rule "contact" scores them 100 and merges from 90.')
    assert SCRIPT in printed
    assert "no dob in either record" in printed
    assert 'no record "nobody"' in command(
        capsys, "explain", store.location, "nobody", "x", status=2
    )


def test_the_profile_of_a_file_counts_what_is_new_to_the_store(store, capsys, tmp_path):
    known = people()["first_name"].dropna().iloc[0]
    (tmp_path / "in.csv").write_text(
        "record_id,first_name,last_name,dob,zip,email\n"
        f"1,{known},,31/12/1990,,\n1,Quetzalli,,01/02/1990,,\n,QUETZALLI,,never,,\n4,n/a,,,,\n"
    )
    given = "--input", tmp_path / "in.csv", "--store", store.location
    found = json.loads(command(capsys, "profile", *given, "--json"))
    name, _, born, *_ = found["fields"]
    assert [name[key] for key in ("values", "unique", "new", "new_unique")] == [3, 2, 2, 1]
    assert name["commonest"][0] == {"value": "quetzalli", "count": 2}
    assert (found["records"], born["completeness_percent"], born["invalid"]) == (4, 75, 1)
    assert [one["field"] for one in found["warnings"]] == ["last_name", "zip", "email"]


def test_a_profile_needs_no_policy(spark, capsys, tmp_path):
    people().to_parquet(tmp_path / "in.parquet")
    printed = command(capsys, "profile", "--input", tmp_path / "in.parquet")
    assert printed.startswith("408 records")
    assert f"{ODD_COLUMN}: Empty in 98% of records" in printed
    assert "\\x1b[2J[bold]0 (1)" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["profile"], "nothing to profile"),
        (["report", "store", "--out", "customers.csv"], "must end in .html"),
        (["workbench"], "Name a store"),
        (["workbench", __file__], "Name a policy with --policy"),
        (["workbench", Path(__file__).with_name("no-store")], "no finished run"),
    ],
)
def test_a_mistake_gets_one_plain_message(spark, capsys, arguments, message):
    assert message in command(capsys, *arguments, status=2)

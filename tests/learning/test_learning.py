"""The learner, with no JVM."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.accuracy import TARGETS
from benchmarks.labelled import Labelled
from matching.errors import MatchlakeError
from matching.learning.columns import survey_columns
from matching.learning.model import Hints, learn
from matching.learning.writer import write_policy
from matching.policy.loading import parse_policy
from tests.invented import LATIN, Inventor, families, suppliers


@pytest.fixture(scope="module")
def customers():
    return Labelled.generated(800)


@pytest.fixture(scope="module")
def policy(customers):
    return customers.learn()


def actions(policy):
    return [threshold.action for threshold in policy.settings.rules["learned"].thresholds]


def keeping(table, *columns):
    return replace(table, records=table.records[["record_id", *columns]])


def test_a_learned_policy_is_short_and_right(customers, policy):
    assert customers.accuracy(policy).f1 > 0.97
    assert actions(policy) == ["merge", "notify"]
    assert policy.settings.record.updated_at == "updated_at"
    assert not policy.warnings
    assert len(policy.text.splitlines()) < 130


@pytest.mark.parametrize(
    ("style", "is_read"),
    [("%d/%m/%Y %H:%M:%S", True), ("%m/%d/%Y", True), ("%d %b %Y", True), ("01/%m/%Y", False)],
)
def test_the_latest_record_leads_however_its_time_is_written(customers, style, is_read):
    times = pd.to_datetime(customers.records["updated_at"]).dt.strftime(style)
    policy = replace(customers, records=customers.records.assign(updated_at=times)).learn()
    assert (policy.settings.record.updated_at == "updated_at") == is_read
    assert ("pick: [latest, most_complete]" in policy.text) == is_read
    assert ("no one order of day and month" in policy.text.replace("\n# ", " ")) != is_read


def test_births_are_in_the_past(customers, policy):
    short = pd.to_datetime(customers.records["dob"], errors="coerce").dt.strftime("%m/%d/%y")
    learned = replace(customers, records=customers.records.assign(dob=short)).learn()
    assert learned.settings.fields["dob"].past and policy.settings.fields["dob"].past


def test_the_majority_of_birth_dates_goes_by_value_and_not_by_spelling(policy):
    assert policy.settings.golden.columns["dob"].judge_by == "standard"


def test_a_record_with_only_a_given_name_joins_nobody():
    few = Labelled.generated(300)
    names = few.records["first_name"].dropna().unique()
    lone = pd.DataFrame({"record_id": [f"lone {name}" for name in names], "first_name": names})
    pivots = replace(few, records=pd.concat([few.records, lone])).pivots(few.learn())
    assert not pivots.duplicated(keep=False)[lone["record_id"]].any()


def test_row_order_changes_nothing(customers, policy):
    assert replace(customers, records=customers.records[::-1]).learn().text == policy.text


def test_types_are_found_without_headers(customers):
    found = survey_columns(customers.without_headers().sample().table, {})
    kinds = {column.name: column.kind for column in found.columns}
    assert [kinds[f"c{number}"] for number in (1, 2, 3, 6, 7, 8)] == [
        *("given_name", "surname", "street", "date", "phone", "email")
    ]
    assert found.left_out == {"c10": "timestamps"}


def test_irrelevant_columns_change_no_field_and_no_cluster(customers, policy):
    padded = customers.with_irrelevant_columns().learn()
    assert padded.settings.fields == policy.settings.fields
    assert customers.pivots(padded).equals(customers.pivots(policy))
    for name in ("reference", "created", "last_order", "balance", "batch", "segment", "note"):
        assert f"# Left out {name}: " in padded.text


@pytest.mark.parametrize("make", [families, suppliers])
def test_other_subjects_in_other_languages(make):
    table = make()
    found = table.accuracy(table.learn())
    assert found.precision > 0.98
    assert found.recall > 0.95


@pytest.mark.parametrize("make", [families, suppliers, lambda: Labelled.generated(1500)])
def test_a_table_without_duplicates_merges_nothing_and_its_policy_finds_later_ones(make):
    table = make()
    policy = table.without_duplicates().learn()
    assert table.without_duplicates().merged(policy) == 0
    assert "None of these records is surely" in policy.text.replace("\n# ", " ")
    later = table.accuracy(policy)
    assert later.precision > 0.99
    assert later.recall > 0.5
    # Such a table has more juniors than duplicates, so a name and a home go only to review.
    review = policy.settings.rules["learned"].thresholds[1].at
    reviewed = parse_policy(
        policy.text, overrides=[f"rules.learned.thresholds=[{{at: {review}, action: merge}}]"]
    )
    assert table.accuracy(reviewed).recall > 0.8


def test_company_names_alone_merge_only_where_names_recur():
    names = keeping(suppliers(), "Firma")
    found = names.accuracy(names.learn())
    assert found.precision > 0.98
    assert found.recall > 0.6
    assert actions(names.without_duplicates().learn()) == ["notify"]


def test_sources_that_list_each_subject_once_are_guarded():
    table = suppliers()
    copy = table.records.groupby(table.records["record_id"].map(table.entities)).cumcount()
    two = table.records.assign(source=copy.map({0: "erp", 1: "crm"})).dropna(subset="source")
    assert replace(table, records=two).learn().settings.guards.duplicate_free == ("crm", "erp")


@pytest.mark.parametrize("name", ["splink_fake_1000", "fodors_zagats", "patstat_companies"])
@pytest.mark.long
def test_small_public_sets_reach_their_targets(shared, name):
    table = Labelled.read(shared / "data" / name)
    assert table.accuracy(table.learn()).f1 >= TARGETS[name]


def test_a_column_made_of_others_is_not_counted_twice(customers):
    table = customers.sample().table
    both = table.assign(label=table["first_name"] + " " + table["last_name"])
    assert survey_columns(both, {}).repeats["label"] == "repeats first_name, last_name"


def test_a_placeholder_is_ignored(customers):
    records = customers.records.copy()
    records.loc[::12, "phone"] = "(212) 867-5309"
    learned = replace(customers, records=records).learn()
    assert "(212) 867-5309" in learned.settings.fields["phone"].ignore


def test_a_crowd_of_copies_is_one_entity_and_hides_no_other(customers):
    first = customers.records.head(1)
    crowd = pd.concat([first] * 1000).assign(record_id=[f"copy{n}" for n in range(1000)])
    crowded = replace(customers, records=pd.concat([customers.records, crowd], ignore_index=True))
    policy = crowded.learn()
    assert policy.text.startswith("# Learned from 1,800 records")
    assert customers.accuracy(policy).f1 > 0.97
    assert replace(customers, records=crowd.head(5)).pivots(policy).nunique() == 1


def test_small_sources_are_not_taken_for_duplicate_free(customers):
    many = customers.records.assign(source=(np.arange(800) % 60).astype(str))
    assert not replace(customers, records=many).learn().settings.guards.duplicate_free


def test_households_on_request():
    table = families()
    homes = replace(table, entities=table.entities.str.partition(".")[0])
    assert homes.accuracy(homes.learn(Hints(entity="household"))).f1 > 0.9


def test_a_declared_type_stands():
    learned = suppliers().learn(Hints({"Telefon": "identifier"}))
    assert learned.settings.fields["telefon"].type == "identifier"


@pytest.mark.long
def test_labels_teach_what_the_data_cannot():
    """To this user, the companies of one building are one customer."""
    table = suppliers()
    longest = table.records.groupby(table.records["record_id"].map(table.entities))["Anschrift"]
    buildings = longest.transform(lambda own: max(own, key=len))
    table = replace(table, entities=buildings.set_axis(table.records["record_id"]))
    sample = table.sample()
    by_values = buildings.groupby([table.records["Firma"], table.records["Anschrift"]]).first()
    known = pd.factorize(
        by_values[list(zip(sample.table.Firma, sample.table.Anschrift, strict=True))]
    )[0]
    known[::2] = -1
    taught = write_policy(*learn(replace(sample, entities=known), Hints()), "record_id", None)
    assert table.accuracy(table.learn()).f1 < 0.6
    assert table.accuracy(parse_policy(taught)).f1 > 0.85


def test_any_header_stays_text():
    table = suppliers(200)
    odd = {
        "Firma": 'a: {b}, "c" #d\n- e',
        "Anschrift": "null",
        "Telefon": "1.0",
        "Kontakt": "`x`.y",
    }
    learned = replace(table, records=table.records.rename(columns=odd)).learn()
    read = {field.column or name for name, field in learned.settings.fields.items()}
    assert {odd["Firma"], "null", "1.0"} <= read


def test_too_few_records(customers):
    with pytest.raises(MatchlakeError, match="20 records are too few"):
        replace(customers, records=customers.records.head(20)).learn()


@pytest.mark.parametrize(
    "columns", [[], ["segment"], ["reference", "created", "balance", "segment"], ["empty"]]
)
def test_nothing_that_identifies(customers, columns):
    padded = customers.with_irrelevant_columns()
    padded = replace(padded, records=padded.records.assign(empty=None))
    with pytest.raises(MatchlakeError, match="No columns tell"):
        keeping(padded, *columns).learn()


@pytest.mark.parametrize("seed", range(6))
def test_random_columns_never_merge(customers, seed):
    rng, make = np.random.default_rng(seed), Inventor(LATIN)
    records = customers.with_irrelevant_columns().records.head(int(rng.integers(50, 500)))
    records = records.assign(word=make.words(len(records), 2))
    chosen = rng.choice(records.columns.drop("record_id"), 5, replace=False)
    shuffled = {name: rng.permutation(records[name]) for name in chosen}
    noise = replace(customers, records=records[["record_id"]].assign(**shuffled))
    assert noise.merged(noise.learn()) == 0

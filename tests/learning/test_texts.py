"""The learner on products, papers and places, with no labels."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.labelled import Labelled
from benchmarks.shapes import texts
from benchmarks.shapes.clerk import Clerk
from matching.learning.columns import survey_columns
from matching.learning.readings import read_columns
from matching.learning.similarity.precision import estimate_precision
from tests.learning.test_shapes import opening


def changed(table, *dropped, **columns):
    return replace(table, records=table.records.assign(**columns).drop(columns=list(dropped)))


def with_own_column(kinds, name):
    table = texts.variants(100, kinds=kinds)
    words = table.records["title"].str.rpartition(" ")
    return changed(table, title=words[0], **{name: words[2]})


def places_in_one_column():
    table = texts.city_places(400)
    where = table.records["lat"] + ", " + table.records["lon"]
    return changed(table, "lat", "lon", "source", where=where)


def clean_list_and_careless_one():
    table = texts.citations(40)
    is_first = ~table.records["record_id"].map(table.entities).duplicated()
    return changed(table, source=np.where(is_first, "library", "web"))


# Each table, with the lowest precision and F1 to accept.
TABLES = {
    "two shops": (lambda: texts.two_shops(200), 0.8, 0.7),
    "unspaced names": (lambda: texts.japanese_companies(300), 0.95, 0.95),
    "citations": (lambda: texts.citations(30), 0.85, 0.85),
    "one source with duplicates": (clean_list_and_careless_one, 0.85, 0.85),
    "unequal catalogues": (lambda: texts.unequal_catalogues(200), 0.8, 0.75),
    "unlisted words": (lambda: texts.variants(100, 0, ["oak", "teak", "ash"], 0.8), 0.98, 0.95),
    "a column of colours": (lambda: with_own_column(["red", "blue", "grey"], "c3"), 0.98, 0.9),
    "a column of sizes": (lambda: with_own_column(["38", "40", "42"], "size"), 0.98, 0.9),
    "two maps": (lambda: texts.city_places(400), 0.95, 0.85),
    "maps without headers": (lambda: texts.city_places(400).without_headers(), 0.95, 0.85),
    "one map": (places_in_one_column, 0.9, 0.8),
}


@pytest.mark.parametrize("name", TABLES)
def test_each_shape_is_matched_and_its_precision_is_not_overstated(name):
    make, precision, f1 = TABLES[name]
    table = make()
    policy = table.learn()
    found = table.accuracy(policy)
    assert found.precision >= precision and found.f1 >= f1
    assert float(re.search(r"precision ([\d.]+) to", opening(policy))[1]) <= found.precision


@pytest.mark.parametrize("name", ["two shops", "unlisted words", "two maps"])
def test_a_table_without_duplicates_is_left_alone(name):
    table = TABLES[name][0]().without_duplicates()
    assert table.merged(table.learn()) < 0.02


def sharing(table, share, seed):
    """This share of each of two catalogues is in both. Other entities keep one of their records."""
    records = table.records.sample(frac=1, random_state=seed)
    entities = records["record_id"].map(table.entities)
    in_both = entities[entities.duplicated()].head(round(entities.nunique() * share / (2 - share)))
    return replace(table, records=records[entities.isin(in_both) | ~entities.duplicated()])


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "share", "recall"),
    [("dblp_acm", 0.1, 0.9), ("dblp_acm", 0.02, 0), ("fodors_zagats", 0.1, 0.9)],
)
def test_catalogues_that_share_few_entries_merge_few_strangers(shared, name, share, recall):
    table = sharing(Labelled.read(shared / "data" / name), share, 1)
    found = table.accuracy(table.learn())
    assert found.precision > 0.9 and found.recall >= recall


def test_records_without_their_title_do_not_merge():
    table = texts.citations(30)
    bare = table.records.dropna().iloc[[0, 0]].assign(record_id=["x1", "x2"], title=None)
    later = replace(table, records=pd.concat([table.records, bare], ignore_index=True))
    assert not later.pivots(table.learn()).duplicated(keep=False)[["x1", "x2"]].any()


@pytest.mark.parametrize("sources", [["a"], ["a", "b"]])
def test_texts_with_nothing_in_common_give_a_policy(sources):
    titles = [f"{chr(0x4E00 + 2 * n)}{chr(0x4E01 + 2 * n)}" for n in range(60)]
    rows = [{"entity_id": one, "title": one} for one in titles]
    table = changed(Clerk(0).table(rows), source=np.resize(sources, len(rows)))
    assert table.merged(table.learn()) == 0


def test_the_range_holds_for_clusters_that_a_name_alone_made():
    sample = texts.city_places(400).sample(truth=True)
    readings = read_columns(survey_columns(sample.table, {}).columns, sample)
    by_name = pd.factorize(sample.table["name"])[0]
    same = [np.triu(one[:, None] == one, 1) for one in (by_name, sample.entities)]
    wrong, right = (estimate_precision(readings, sample, one) for one in (by_name, sample.entities))
    assert wrong.low <= same[1][same[0]].mean() <= wrong.high
    assert 0.5 < right.low < right.high == 1

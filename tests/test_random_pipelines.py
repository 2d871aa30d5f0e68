"""The whole pipeline against the naive reference: every table, output and filter.

MATCHLAKE_TEST_EFFORT multiplies the number of seeds; MATCHLAKE_TEST_SEED is the first.
"""

import os
from random import Random

import pytest

import matching
from matching.outputs.views import VIEWS
from tests.random_policies import random_golden, random_policy, random_records, sometimes
from tests.reference import Reference
from tests.reference_outputs import OutputReference, filtered
from tests.stores import first_quick, join_as_if_large

FIRST_SEED = int(os.environ.get("MATCHLAKE_TEST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + 20 * int(os.environ.get("MATCHLAKE_TEST_EFFORT", "1")))
TABLES = ("links", "final_links", "golden_records", "lineage")
RECORDS, NEW_RECORDS = 40, 12


def lively_case(random):
    """Most random policies link nothing or everything."""
    while True:
        policy = random_policy(random, wide=random.random() < 0.3, golden=random_golden(random))
        records = random_records(random, RECORDS)
        reference = Reference(policy, records)
        links, clusters = reference.resolve()
        sizes = sorted(map(len, clusters))
        varied = len({link.score for link in links.values() if link.action == "merge"}) > 2
        to_review = any(link.action in ("notify", "cut") for link in links.values())
        if sizes[0] == 1 and len(sizes) > 5 and sizes[-3] > 2 and varied and to_review:
            return policy, records, reference


def frame_of(spark, records, partitions):
    schema = ", ".join(f"{name} string" for name in records.schema.names)
    return spark.createDataFrame(records.to_pylist(), schema).repartition(partitions)


def comparable(rows, names):
    def plain(value):
        return round(value, 4) + 0.0 if isinstance(value, float | int) else value

    return sorted(({name: plain(row[name]) for name in names} for row in rows), key=repr)


def pivots_of(keys, name):
    ordered = sorted(keys, key=lambda row: (row["source"], row["record_id"]), reverse=True)
    return {row[name]: (row["source"], row["record_id"]) for row in ordered}


def rows_of(frame, pivots):
    """With each key replaced by its cluster's pivot."""
    rows = [row.asDict() for row in frame.collect()]
    return [
        row | {name: own[row[name]] for name, own in pivots.items() if name in row} for row in rows
    ]


@pytest.mark.parametrize("seed", first_quick(SEEDS))
def test_the_pipeline_agrees_with_the_reference(spark, tmp_path, monkeypatch, seed):
    if seed % 3 == 0:
        join_as_if_large(monkeypatch)
    views = list(VIEWS)
    check_pipeline(spark, tmp_path, seed, (views * 2)[seed % len(views) :][:2])


@pytest.mark.long
@pytest.mark.parametrize("seed", SEEDS[:2])
def test_on_spark_with_graphframes_and_no_broadcast(jvm, tmp_path, monkeypatch, seed):
    join_as_if_large(monkeypatch)
    check_pipeline(jvm, tmp_path, seed, list(VIEWS)[seed % 2 :: 2], resolver="graphframes")


def check_pipeline(spark, tmp_path, seed, views, resolver="auto"):
    random = Random(seed)
    policy, records, reference = lively_case(random)
    stored = RECORDS - NEW_RECORDS if seed % 2 else 0
    if stored:
        matching.run(policy, frame_of(spark, records[:stored], 1), tmp_path)
    matching.run(
        policy, frame_of(spark, records[::-1], 3), tmp_path, resolver=resolver, accept=True
    )

    new = [(row["source"], row["id"]) for row in records[stored:].to_pylist()]
    outputs, store = OutputReference(reference, records, new), matching.open_store(tmp_path, spark)
    keys = store.table("match_keys").collect()
    pivots = {name: pivots_of(keys, name) for name in ("match_key", "final_key")}
    scores = [link.score for link in outputs.all_links.values() if link.action == "merge"]
    for name in (*TABLES, *views):
        master = {"master": "a"} if name == "best_match" else {}
        rows = getattr(outputs, name)(**master)
        filters = {}
        if stored and name in VIEWS:
            only = ["matched", "matched", "unmatched"]
            filters = sometimes(random, 0.45, only=only, min_score=scores, rows=["new", "related"])
        names = list(rows[0].values) if rows else []
        found = rows_of(store.table(name, **master, **filters), pivots)
        expected = filtered(rows, **filters)
        assert comparable(found, names) == comparable(expected, names), (name, filters, policy.text)

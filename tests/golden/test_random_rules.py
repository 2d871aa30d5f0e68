"""Random golden sections on random clusters, against the naive reference."""

from random import Random

import pytest
from pyspark.sql import functions as F

from matching.columns import MATCH_KEY, RECORD, split_record_key
from matching.engine.sql import record_of
from matching.pipeline.golden_records.merging import golden_records, lineage, survivors
from matching.pipeline.records.standardizing import prepare
from matching.sources.readers import plan_for
from tests.random_policies import random_golden, random_policy, random_records
from tests.reference import Reference
from tests.reference_golden import GoldenReference


@pytest.mark.parametrize("seed", range(4))
def test_values_lineage_and_survivors_agree_with_the_reference(spark, seed):
    random = Random(seed)
    policy = random_policy(random, limits_names=False, golden=random_golden(random))
    table = random_records(random, 90)
    reference = GoldenReference(Reference(policy, table), table)
    clusters = {}
    for record in reference.rows:
        clusters.setdefault(f"key{int(random.random() ** 2 * 30)}", []).append(record)
    rows = [[*reference.rows[one].values(), key] for key, own in clusters.items() for one in own]
    schema = ", ".join(f"{name} string" for name in [*table.schema.names, MATCH_KEY])
    named = spark.createDataFrame(rows, schema).withColumn(
        RECORD, record_of(F.col("source"), F.col("id"))
    )
    records = prepare(plan_for(policy, named), named, {})

    merged = {key: reference.merge(own) for key, own in clusters.items()}
    assert {row.match_key: row.asDict() for row in golden_records(policy, records).collect()} == {
        key: {"match_key": key} | {name: value for name, (value, _, _) in own.items()}
        for key, own in merged.items()
    }
    assert sorted(map(tuple, lineage(policy, records).collect())) == sorted(
        (key, name, rule, *giver)
        for key, own in merged.items()
        for name, (_, rule, givers) in own.items()
        for giver in givers
    )
    found = survivors(policy, records, "survives").collect()
    assert {split_record_key(row[RECORD]) for row in found} == {
        reference.picked(own)[0] for own in clusters.values()
    }

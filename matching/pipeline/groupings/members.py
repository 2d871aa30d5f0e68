"""Clusters as the records of a grouping: their golden values, and those of any member."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import MATCH_KEY, RECORD, VALUE_SEPARATOR, value_column
from matching.engine.grouping import map_groups
from matching.engine.sql import as_text, column, find_column, record_of, source_of, user_columns
from matching.errors import suggest
from matching.fields.joins import read_join
from matching.fields.values import MAX_VALUES
from matching.golden.overrides import Override
from matching.pipeline.golden_records.merging import golden_records
from matching.policy.document import Problem
from matching.policy.golden import same_name
from matching.policy.groupings import MEMBER, TREE, is_read, member_column
from matching.policy.loading import Policy
from matching.policy.model import Settings


def as_records(
    policy: Policy, name: str, golden: DataFrame, records: DataFrame, overrides: Sequence[Override]
) -> DataFrame:
    """In: whole clusters, and their golden records. Out: `MEMBER`, and what the grouping reads."""
    grouping, own = policy.settings.groupings[name], policy.within(name).settings
    listed = {member_column(one): value_column(one.field, one.part) for one in grouping.any_member}

    def wanted(frame: DataFrame) -> list[str]:
        taken = (MEMBER, TREE, *listed)
        read = (one for one in user_columns(frame) if is_read(own, one))
        return [one for one in read if not any(same_name(one, other) for other in taken)]

    if not all(find_column(golden, one) for one in wanted(records)):
        golden = golden_records(_keeping_all(policy), records, overrides)
    rows = golden.select(MEMBER, *(_given(own, golden, one) for one in wanted(golden)))
    if listed:
        values = _values_of_members(records, list(listed.values()))
        rows = rows.join(values.toDF(MEMBER, *listed), MEMBER)
    if grouping.parent:
        rows = rows.join(parent_keys(policy, name, records).toDF(MEMBER, TREE), MEMBER, "left")
        # With a letter, so that no key is taken for a number.
        keys = (F.concat(F.lit("k"), one) for one in (MEMBER, TREE))
        rows = rows.withColumn(TREE, F.array_compact(F.array(*keys)))
    return rows


def parent_keys(policy: Policy, name: str, records: DataFrame) -> DataFrame:
    """In: all records. Out: match_key and parent_key, of each cluster that names another.

    A value that no cluster has, or that several have, names none. So a placeholder joins nothing.
    """
    parent = policy.settings.groupings[name].parent
    assert parent

    def text(given: str) -> Column:
        if not (own := find_column(records, given)):
            message = f'the input has no column "{given}". {suggest(given, user_columns(records))}'
            raise policy.within(name).refuse([Problem(("parent",), message)])
        value = F.trim(as_text(column(own), records.schema[own].dataType))
        return F.when(value != "", value)

    named = text(parent.column) if parent.refers_to else record_of(source_of(), text(parent.column))
    own_name = text(parent.refers_to) if parent.refers_to else F.col(RECORD)
    holders = records.select(own_name.alias("name"), MATCH_KEY).groupBy("name")
    parents = holders.agg(F.min(MATCH_KEY).alias("parent_key"), F.max(MATCH_KEY).alias("last"))
    children = records.select(named.alias("name"), F.col(MATCH_KEY).alias("match_key"))
    edges = children.join(parents.where("parent_key = last"), "name")
    others = edges.where("match_key != parent_key")
    return others.groupBy("match_key").agg(F.min("parent_key").alias("parent_key"))


def _given(settings: Settings, golden: DataFrame, name: str) -> Column:
    """A column that a field joins to others comes as text, which every engine joins alike."""
    joins = filter(None, (read_join(one.expression) for one in settings.fields.values()))
    is_joined = any(same_name(name, one) for join in joins for one in join.columns)
    kind = golden.schema[name].dataType
    is_nested = isinstance(kind, T.ArrayType | T.MapType | T.StructType)
    return as_text(column(name), kind).alias(name) if is_joined and not is_nested else column(name)


def _keeping_all(policy: Policy) -> Policy:
    """`golden.keep` chooses what is published, and not what a grouping may read."""
    golden = policy.settings.golden.model_copy(update={"keep": ()})
    return replace(policy, settings=policy.settings.model_copy(update={"golden": golden}))


def _values_of_members(records: DataFrame, columns: list[str]) -> DataFrame:
    """Out: the match key, and for each column the cluster's first distinct values, in order."""
    names = [f"values_{place}" for place in range(len(columns))]
    schema = pa.schema([(MEMBER, pa.string()), *((one, pa.list_(pa.string())) for one in names)])

    def gather(rows: pa.Table) -> pa.Table:
        keys = rows[MEMBER].combine_chunks().dictionary_encode()
        clusters = keys.indices.to_numpy()
        lists = (_distinct(rows[one].combine_chunks(), clusters) for one in names)
        return pa.table([keys.dictionary, *lists], schema=schema)

    slim = records.select(MATCH_KEY, *columns).toDF(MEMBER, *names)
    return map_groups(slim, MEMBER, gather, schema)


def _distinct(texts: pa.Array, clusters: np.ndarray) -> pa.Array:
    split = pc.split_pattern(texts, VALUE_SEPARATOR)
    owners = clusters[pc.list_parent_indices(split).to_numpy()]
    cells = pa.table({"owner": owners, "value": split.flatten()})
    cells = cells.group_by(cells.column_names, use_threads=False).aggregate([])
    cells = cells.sort_by([("owner", "ascending"), ("value", "ascending")])
    owners = cells["owner"].to_numpy()
    is_kept = np.arange(len(owners)) - owners.searchsorted(owners) < MAX_VALUES
    offsets = owners[is_kept].searchsorted(np.arange(clusters.max() + 2)).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, cells["value"].combine_chunks().filter(is_kept))

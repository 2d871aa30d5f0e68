"""Golden records, and where each of their values came from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

from matching.columns import DEFAULT_SOURCE, MATCH_KEY, PREFIX, RECORD
from matching.engine import sql
from matching.engine.frames import union
from matching.engine.grouping import map_groups
from matching.golden import survivorship
from matching.golden.overrides import Override
from matching.golden.recipe import CLUSTER
from matching.pipeline.golden_records import orders
from matching.pipeline.golden_records.member_columns import MemberColumns
from matching.pipeline.golden_records.recipes import RecipeWriter
from matching.policy.golden_columns import source_column
from matching.policy.loading import Policy
from matching.store.table_names import GOLDEN_RECORDS
from matching.store.tables import Snapshot


def golden_records(
    policy: Policy,
    records: DataFrame,
    overrides: Sequence[Override] = (),
    has_sources: bool | None = None,
) -> DataFrame:
    """In: whole clusters of keyed records. Out: match_key, then the golden columns.

    `has_sources` says whether the store has a named source; by default, whether `records` have.
    """
    writer = RecipeWriter(
        policy, records, _has_sources(records) if has_sources is None else has_sources
    )
    recipe, names = writer.recipe(overrides), list(writer.origins)
    # The kernel's columns go by number, as an engine may stumble over the user's names.
    kinds = enumerate([T.StringType(), *map(writer.type_of, names)])
    schema = T.StructType([T.StructField(f"{PREFIX}{place}", kind) for place, kind in kinds])
    kernel = partial(survivorship.merge, recipe, to_arrow_schema(schema))
    return map_groups(writer.shipped.frame(), CLUSTER, kernel, schema).toDF("match_key", *names)


def with_every_golden_record(snapshot: Snapshot) -> Snapshot:
    """For a run before an erase: the clusters that lost a record are merged again without it."""

    @cache
    def golden() -> DataFrame:
        stored, everyone = snapshot.table(GOLDEN_RECORDS), snapshot.records
        lacking = everyone.join(stored.select("match_key").toDF(MATCH_KEY), MATCH_KEY, "left_anti")
        if lacking.isEmpty():
            return stored
        merged = golden_records(
            snapshot.policy, lacking, snapshot.overrides(), _has_sources(everyone)
        )
        return union([stored, merged]).select(*map(sql.column, stored.columns))

    return replace(
        snapshot, read=lambda name: golden() if name == GOLDEN_RECORDS else snapshot.read(name)
    )


def lineage(
    policy: Policy,
    records: DataFrame,
    overrides: Sequence[Override] = (),
    golden: DataFrame | None = None,
) -> DataFrame:
    """In: whole clusters of keyed records. Out: match_key, column, rule, source, record_id.

    `golden` is their stored table, if any. One of the first release may lack the source's column.
    """
    if golden is None:
        has_sources = _has_sources(records)
    else:
        has_sources = source_column(policy.settings, records.columns) in golden.columns
    writer = RecipeWriter(policy, records, has_sources, with_values=False)
    kernel = partial(survivorship.trace, writer.recipe(overrides))
    return map_groups(writer.shipped.frame(), CLUSTER, kernel, survivorship.LINEAGE)


def survivors(policy: Policy, records: DataFrame, mark: str) -> DataFrame:
    """In: whole clusters of keyed records. Out: the key of each survivor, and `mark` as true."""
    shipped = MemberColumns(records)
    order = orders.pick_order(policy.settings, shipped, policy.settings.golden.pick)
    kernel = partial(survivorship.survivors, order)
    found = map_groups(shipped.frame(), CLUSTER, kernel, survivorship.SURVIVORS)
    return found.select(RECORD, F.lit(True).alias(mark))


def _has_sources(records: DataFrame) -> bool:
    return not records.where(sql.source_of() != DEFAULT_SOURCE).isEmpty()

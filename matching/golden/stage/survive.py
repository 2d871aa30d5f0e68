"""Golden records, and where each of their values came from."""

from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

from matching.columns import PREFIX, RECORD
from matching.engines import sql
from matching.engines.grouping import map_groups
from matching.engines.sql import MATCH_KEY
from matching.golden import survivorship
from matching.golden.recipe import CLUSTER
from matching.golden.stage import orders
from matching.golden.stage.cargo import Cargo
from matching.golden.stage.recipes import RecipeWriter
from matching.policy.loading import Policy


def golden_records(policy: Policy, records: DataFrame) -> DataFrame:
    """In: whole clusters of keyed records. Out: match_key, then the golden columns."""
    writer = RecipeWriter(policy, records, with_values=True)
    recipe, types = writer.recipe(), writer.types()
    # The kernel's columns go by number, as an engine may stumble over the user's names.
    kinds = enumerate([T.StringType(), *types.values()])
    schema = T.StructType([T.StructField(f"{PREFIX}{place}", kind) for place, kind in kinds])
    kernel = partial(survivorship.merge, recipe, to_arrow_schema(schema))
    merged = map_groups(writer.cargo.frame(), CLUSTER, kernel, schema).toDF(MATCH_KEY, *types)
    users = sql.beside(["match_key"], list(types))
    return merged.select(F.col(MATCH_KEY).alias("match_key"), *users)


def lineage(policy: Policy, records: DataFrame) -> DataFrame:
    """In: whole clusters of keyed records. Out: match_key, column, rule, source, record_id."""
    writer = RecipeWriter(policy, records, with_values=False)
    kernel = partial(survivorship.trace, writer.recipe())
    return map_groups(writer.cargo.frame(), CLUSTER, kernel, survivorship.LINEAGE)


def survivors(policy: Policy, records: DataFrame, mark: str) -> DataFrame:
    """In: whole clusters of keyed records. Out: the key of each survivor, and `mark` as true."""
    cargo = Cargo(records)
    order = orders.pick_order(policy.settings, cargo, policy.settings.golden.pick)
    kernel = partial(survivorship.survivors, order)
    found = map_groups(cargo.frame(), CLUSTER, kernel, survivorship.SURVIVORS)
    return found.select(RECORD, F.lit(True).alias(mark))

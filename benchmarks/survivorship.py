"""The survivorship kernel alone: CPU seconds for invented customers, with no engine's share.

python -m benchmarks.survivorship [RECORDS]
"""

import sys
import time

import pyarrow as pa
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

import matching
from matching.columns import MATCH_KEY, RECORD
from matching.demo.customers import generate_customers
from matching.engine.grouping import whole_groups
from matching.engine.sql import record_of
from matching.fields.nesting import plain_table
from matching.golden.recipe import CLUSTER
from matching.golden.survivorship import merge
from matching.pipeline.golden_records.recipes import RecipeWriter
from matching.pipeline.records.standardizing import prepare
from matching.sources.readers import plan_for


def main(count: int) -> None:
    policy = matching.load_policy("conf/people.yaml")
    customers = generate_customers(count).drop(columns="household_id")
    records = matching.embedded_session().createDataFrame(
        customers.rename(columns={"entity_id": MATCH_KEY})
    )
    records = records.withColumn(RECORD, record_of(F.lit("crm"), F.col("record_id")))
    writer = RecipeWriter(policy, prepare(plan_for(policy, records), records, {}), True)
    recipe = writer.recipe()
    columns = [T.StructField(name, writer.type_of(name)) for name in writer.origins]
    schema = to_arrow_schema(T.StructType([T.StructField(CLUSTER, T.StringType()), *columns]))
    cargo = plain_table(writer.shipped.frame().toArrow()).sort_by(CLUSTER)
    tables: list[pa.Table] = list(whole_groups(cargo.to_batches(10_000), CLUSTER))

    start = time.process_time()
    merged = sum(len(merge(recipe, schema, table)) for table in tables)
    print(f"{count:,} records, {merged:,} golden: {time.process_time() - start:.2f} CPU seconds")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)

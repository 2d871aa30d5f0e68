# Databricks notebook source
# MAGIC %md
# MAGIC # A mailing list
# MAGIC From several systems' exports to one row for each household, with refusals honoured.
# MAGIC
# MAGIC In the `store` widget, name an empty schema or a new folder. With no `folder`, the exports
# MAGIC are invented. Otherwise that folder has `crm.csv`, `shop.csv` and so on: list them in `ids`.

# COMMAND ----------

# MAGIC %run ./install

# COMMAND ----------

from pyspark.sql import functions as F

import matching
from matching.demo.customers import generate_customers
from matching.demo.systems import deal_to_systems

dbutils.widgets.text("folder", "", "Folder of exports")
dbutils.widgets.text("store", "", "Store")

if folder := dbutils.widgets.get("folder"):
    ids = {"crm": "Id", "shop": "Customer ID", "news": "Subscriber", "donors": "Donor No"}
    exports = {name: f"{folder}/{name}.csv" for name in ids}
else:
    exports = deal_to_systems(generate_customers(1000))
    ids = {name: export.columns[0] for name, export in exports.items()}
    crm = exports["crm"]
    for column, every in (("Do Not Contact", 12), ("Deceased", 47)):
        crm[column] = ["Y" if row % every == 1 else "" for row in range(len(crm))]

# COMMAND ----------

# MAGIC %md
# MAGIC ## People and households
# MAGIC `init` maps the exports to common columns and learns who is who. Its `groupings` section
# MAGIC says who lives together. Under `golden`, one record's refusal holds for the whole person.

# COMMAND ----------

policy = matching.init(exports, id=ids, spark=spark)
print(policy.text)

summary = matching.run(policy, exports, dbutils.widgets.get("store"), spark=spark)
print(f"{summary.keys:,} people live in {summary.groupings['household']['keys']:,} households.")

# COMMAND ----------

# MAGIC %md
# MAGIC ## One row for each household
# MAGIC A refusal is a person's: the catalogue goes to someone else at that address, if there is
# MAGIC anyone. A cluster that may be the same person as one who refused is left out too, until a
# MAGIC steward has decided. List your own columns in `REFUSALS`; those for e-mail do not bar post.

# COMMAND ----------

REFUSALS = ["Do Not Contact", "Deceased"]
NO = ["", "n", "no", "false", "0"]

store = matching.open_store(dbutils.widgets.get("store"), spark)
people = store.table("golden_records").join(store.table("household_keys"), "match_key")

answers = (F.lower(F.trim(F.coalesce(F.col(name).cast("string"), F.lit("")))) for name in REFUSALS)
has_refused = F.array_contains(F.array(*(one.isin(NO) for one in answers)), False)
refused = people.where(has_refused).select("match_key")
doubts = store.table("relationships").where("kind != 'shares'").select("left_key", "right_key")
both_ways = doubts.toDF("match_key", "other").union(doubts.select("right_key", "left_key"))
perhaps_refused = both_ways.join(refused, "match_key").select("other")
willing = people.join(refused.union(perhaps_refused), "match_key", "left_anti")

names = F.array_join(F.array_sort(F.collect_set("name")), " and ")
mailing_list = (
    willing.where("name IS NOT NULL")
    .groupBy("household_key")
    .agg(names.alias("addressees"), F.max("address").alias("address"))
    .where("address IS NOT NULL")
    .orderBy("household_key")
)
display(mailing_list)

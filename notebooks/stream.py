# Databricks notebook source
# MAGIC %md
# MAGIC # A store fed by a stream
# MAGIC Takes the rows that are new in a Delta table, and matches them with the store. The
# MAGIC checkpoint remembers how far it got, so the notebook can be stopped at any moment and run
# MAGIC again. To run it by hand, first run `%pip install ..`.

# COMMAND ----------

import matching

dbutils.widgets.text("policy", "", "Policy file (empty: the store's own)")
dbutils.widgets.text("events", "", "Path of a Delta table to which records are appended")
dbutils.widgets.text("sequence", "", "Column that orders a record's rows (empty: none)")
dbutils.widgets.text("store", "", "Store")
dbutils.widgets.text("checkpoint", "", "Checkpoint folder, outside the store")
dbutils.widgets.text("accept", "", "Number of a batch to publish in spite of the checks")

# COMMAND ----------

# MAGIC %md
# MAGIC Each batch becomes one run. `availableNow` stops when no rows are left; to keep running, use
# MAGIC `processingTime="10 minutes"`.

# COMMAND ----------

take_batch = matching.stream_into(
    dbutils.widgets.get("store"),
    dbutils.widgets.get("policy") or None,
    sequence=dbutils.widgets.get("sequence") or None,
    accept=[int(number) for number in dbutils.widgets.get("accept").split()],
)
(
    spark.readStream.format("delta")
    .load(dbutils.widgets.get("events"))
    .writeStream.foreachBatch(take_batch)
    .option("checkpointLocation", dbutils.widgets.get("checkpoint"))
    .trigger(availableNow=True)
    .start()
    .awaitTermination()
)

# COMMAND ----------

# MAGIC %md
# MAGIC What the last run did to the golden records:

# COMMAND ----------

store = matching.open_store(dbutils.widgets.get("store"), spark)
display(store.table("golden_changes", since=store.runs()[-1].run_id - 1))

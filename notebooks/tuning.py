# Databricks notebook source
# MAGIC %md
# MAGIC # Tuning a policy
# MAGIC See what a policy costs, read the pairs on either side of a threshold, and try a change.
# MAGIC
# MAGIC Give this notebook **a store of its own**: each trial is published to it.

# COMMAND ----------

# MAGIC %run ./install

# COMMAND ----------

import matching

dbutils.widgets.text("policy", "../conf/people.yaml", "Policy file")
dbutils.widgets.text("input", "", "Table or file")
dbutils.widgets.text("store", "", "Store for trials")
dbutils.widgets.text("change", "rules.same_person.thresholds.0.at=26", "Change to try")

# COMMAND ----------

policy = matching.load_policy(dbutils.widgets.get("policy"))
records, trials = dbutils.widgets.get("input"), dbutils.widgets.get("store")
for warning in policy.warnings:
    print(warning)

# COMMAND ----------

# MAGIC %md
# MAGIC ## What will it cost?
# MAGIC Pairs are counted before any is scored. A very large window usually means a placeholder,
# MAGIC such as one phone number for everyone unknown: add it to its field's `ignore`.

# COMMAND ----------

forecast = matching.check(policy, records, spark=spark, scratch=trials)
for name, one in forecast.passes.items():
    print(f"{name}: {one.pairs:,} pairs in {one.windows:,} windows; the largest: {one.largest}")

# COMMAND ----------

# MAGIC %md
# MAGIC ## Where does the threshold belong?
# MAGIC If the weakest merges join strangers, raise it. If the pairs under review are all true
# MAGIC matches, lower it.

# COMMAND ----------

before = matching.run(policy, records, trials, spark=spark)
store = matching.open_store(trials, spark)
display(store.table("links").groupBy("rule", "action", "score").count().orderBy("rule", "score"))

# COMMAND ----------

display(store.table("matched_pairs").orderBy("score").limit(50))

# COMMAND ----------

display(store.table("review").orderBy("score", ascending=False).limit(50))

# COMMAND ----------

# MAGIC %md
# MAGIC ## Try a change
# MAGIC The change is written as for `--set`. Only what it affects is worked again. When you like
# MAGIC the result, make the same change in the policy's file.

# COMMAND ----------

after = matching.run(
    policy, records, trials, spark=spark, overrides=[dbutils.widgets.get("change")]
)
for name, summary in {"before": before, "after": after}.items():
    print(f"{name}: {summary.keys:,} keys, largest cluster {summary.largest_cluster:,}")
display(store.table("key_events").where(f"run_id > {before.run_id}"))

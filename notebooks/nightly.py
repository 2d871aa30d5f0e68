# Databricks notebook source
# MAGIC %md
# MAGIC # The nightly job
# MAGIC Brings a store up to date with tonight's input. `databricks.yml` schedules this notebook and
# MAGIC installs Matchlake for it; to run it by hand, first run `%run ./install`.
# MAGIC
# MAGIC A refused run fails the task with its message and publishes nothing. Any other ends with its
# MAGIC summary as JSON, which holds no record values. Do not let the task be retried: after a
# MAGIC failed custom action, a second attempt finds nothing to do and succeeds. If the checks stop
# MAGIC a night, run it by hand with `checks` set to `dry_run`, and if it is right, to `accept`.

# COMMAND ----------

import json

import matching

dbutils.widgets.text("policy", "", "Policy file (empty: the store's own)")
dbutils.widgets.text("input", "", "Table or file")
dbutils.widgets.text("store", "", "Store")
dbutils.widgets.dropdown("holds", "everything", ["everything", "changes"], "The input holds")
dbutils.widgets.dropdown("allow_deletions", "no", ["no", "yes"], "Any share may be deleted")
dbutils.widgets.dropdown("checks", "stop", ["stop", "dry_run", "accept"], "Checks")
dbutils.widgets.dropdown("resolver", "auto", ["auto", "contraction", "graphframes"], "Resolver")

# COMMAND ----------

# A job's parameters bypass the dropdowns. A misspelt one must not make changes pass for everything.
changes = {"everything": False, "changes": True}[dbutils.widgets.get("holds")]
allow_deletions = {"no": False, "yes": True}[dbutils.widgets.get("allow_deletions")]
dry_run, accept = {"stop": (False, False), "dry_run": (True, False), "accept": (False, True)}[
    dbutils.widgets.get("checks")
]

summary = matching.run(
    dbutils.widgets.get("policy") or None,
    dbutils.widgets.get("input"),
    dbutils.widgets.get("store"),
    spark=spark,
    changes=changes,
    dry_run=dry_run,
    accept=accept,
    allow_deletions=allow_deletions,
    resolver=dbutils.widgets.get("resolver"),
    progress=print,
)
for line in [*summary.examples, *summary.alarms]:
    print(line)

# COMMAND ----------

dbutils.notebook.exit(json.dumps(summary.as_dict()))

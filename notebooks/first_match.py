# Databricks notebook source
# MAGIC %md
# MAGIC # A first match
# MAGIC Seven records of four people become four golden records.
# MAGIC
# MAGIC Open this notebook from a Git folder that holds the project. In the `store` widget, name an
# MAGIC empty schema, such as `catalog:main.first_match`, or a new folder.

# COMMAND ----------

# MAGIC %run ./install

# COMMAND ----------

import matching

dbutils.widgets.text("store", "", "Store")

customers = spark.createDataFrame(
    [
        ("1", "Robert", "Okafor", "1980-02-14", "01801", None, "2024-01-05"),
        ("2", "Bob", "OKAFOR", "14 Feb 1980", "01801", "rob@mail.example", "2023-06-30"),
        ("3", "Ada", "Okafor", "2009-11-02", "01801", None, "2024-03-11"),
        ("4", "María", "Núñez", "1975-07-21", "94110", "mn@mail.example", "2022-09-01"),
        ("5", "Maria", "Nunez", "1975-07-21", "10027", "MN@mail.example", "2025-02-17"),
        ("6", "Maria", "Nunes", "1975-07-21", "94110", None, "2021-12-24"),
        ("7", "Wei", "Zhang", "1991-04-30", "10027", None, "2025-05-02"),
    ],
    "id string, first_name string, last_name string, dob string, zip string, email string, "
    "updated_at string",
)

# COMMAND ----------

# MAGIC %md
# MAGIC ## The policy
# MAGIC *Passes* say which records are compared, *rules* give a pair its points, and `golden` says
# MAGIC how a cluster becomes one record.

# COMMAND ----------

policy = matching.parse_policy("""
version: 1
record: {id: id, updated_at: updated_at}

fields: {first_name: given_name, last_name: surname, dob: date, zip: postal_code, email: email}

rules:
  same_person:
    scoring: points
    compare:
      - {field: first_name, levels: {exact: 8, synonym: 6, else: -9}}
      - {field: last_name, levels: {exact: 7, edits 1: 5, else: -3}}
      - {field: dob, levels: {exact: 10, else: -9}}
      - {field: email, weight: 9}
      - {field: zip, weight: 1}
    thresholds:
      - {at: 20, action: merge}

passes:
  birthday: {window: [dob]}
  email: {window: [email]}

golden:
  pick: [latest]
  columns:
    email: {method: first_non_empty}
""")

# COMMAND ----------

summary = matching.run(policy, customers, dbutils.widgets.get("store"), spark=spark)
print(f"{summary.records} records have {summary.keys} match keys.")

# COMMAND ----------

# MAGIC %md
# MAGIC ## The result
# MAGIC Every record has a match key, and every match key a golden record. Both are plain Delta
# MAGIC tables in the store, which SQL can read too.

# COMMAND ----------

store = matching.open_store(dbutils.widgets.get("store"), spark)
display(store.table("match_keys"))

# COMMAND ----------

display(store.table("golden_records"))

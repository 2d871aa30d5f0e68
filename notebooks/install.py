# Databricks notebook source
# MAGIC %md
# MAGIC # Installing Matchlake
# MAGIC The other notebooks start with `%run ./install`. It installs the project that holds them,
# MAGIC and makes their folder the working directory, which not every runtime does by itself.

# COMMAND ----------

from pathlib import PurePosixPath

context = dbutils.notebook.entry_point.getDbutils().notebook().getContext()
project = PurePosixPath("/Workspace" + context.notebookPath().get()).parents[1]

# COMMAND ----------

# MAGIC %pip install "$project"

# COMMAND ----------

# MAGIC %restart_python

# COMMAND ----------

import os

# The restart has emptied the variables.
context = dbutils.notebook.entry_point.getDbutils().notebook().getContext()
os.chdir(os.path.dirname("/Workspace" + context.notebookPath().get()))

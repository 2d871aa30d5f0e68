"""The run report: one page that holds its own styles, scripts and data. No Spark."""

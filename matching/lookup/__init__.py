"""Looking records, clusters and pairs up in one run."""

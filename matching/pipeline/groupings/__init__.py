"""Groupings: the pipeline again, with a run's clusters as its records."""

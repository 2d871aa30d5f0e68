"""Live writes: the log's waiting writes as an overlay on a run's index, and the keys they get."""

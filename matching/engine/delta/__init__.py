"""Delta tables, on each engine."""

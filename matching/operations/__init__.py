"""What changes a store besides a run: stewards' decisions, erasure, rollback and vacuum."""

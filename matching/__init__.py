"""Entity resolution for Spark."""

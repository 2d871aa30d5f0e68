"""YAML to a validated, frozen policy. No Spark."""

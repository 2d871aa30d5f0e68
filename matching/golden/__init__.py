"""Golden records, and where their values came from."""

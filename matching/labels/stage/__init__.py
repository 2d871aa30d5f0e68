"""Labels in a store, and pairs drawn from its frames."""

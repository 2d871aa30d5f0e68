"""A run's figures, for its checks and its summary."""

"""The DataFrame code of `lookup`."""

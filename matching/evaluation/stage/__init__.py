"""The DataFrame code of `evaluation`."""

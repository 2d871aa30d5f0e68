"""The DataFrame code of `clusters`."""

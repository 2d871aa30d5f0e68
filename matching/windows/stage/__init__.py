"""The DataFrame code of `windows`."""

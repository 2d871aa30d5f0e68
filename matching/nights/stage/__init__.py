"""The DataFrame code of `nights`."""

"""The DataFrame code of `golden`."""

"""The DataFrame code of `profiling`."""

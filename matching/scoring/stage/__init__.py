"""The DataFrame code of `scoring`."""

"""The DataFrame code of `learning`."""

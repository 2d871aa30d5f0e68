"""The record index: what changed in the input, with standard values and term frequencies."""

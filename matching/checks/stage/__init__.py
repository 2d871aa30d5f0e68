"""The samples and counts that the checks measure, taken from DataFrames."""

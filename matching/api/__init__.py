"""The functions and the store that Python programs, and the command line, call."""

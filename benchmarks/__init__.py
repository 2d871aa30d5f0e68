"""Whole-process benchmarks: python -m benchmarks --help."""

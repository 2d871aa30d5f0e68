"""Candidate pairs: which to score, how they are spread over tasks, and their links."""

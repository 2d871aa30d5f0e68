"""Policies from other products' settings."""

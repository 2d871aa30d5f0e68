"""Invented customers with known truth."""

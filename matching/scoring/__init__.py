"""Comparisons, points, the strongest link, and a score's breakdown."""

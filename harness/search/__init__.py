"""Bisecting and reducing. The algorithms are pure, over a `probe` function."""

"""Registries, dates, package sources, and the exact environment of a cell."""

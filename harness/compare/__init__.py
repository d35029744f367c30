"""Telling whether two cells differ, in what they print or in what they cost. It is pure, over functions that run."""

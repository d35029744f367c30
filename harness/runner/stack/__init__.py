"""A cell's packages, each built and compiled once for all cells that have it on the same footing."""

"""Which Julia releases exist, and getting one: from juliaup, from conda-forge, or by path."""

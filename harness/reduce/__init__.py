"""Shrinking a script while the same bug shows. `stages` has the order of things, and `problem` what counts."""

"""What CI leaves to `--thorough`."""

import pytest


def last_of(*values):
    """Parameters of which only the last runs by default."""
    *others, last = values
    return [*(pytest.param(value, marks=pytest.mark.thorough) for value in others), last]

"""A cell through its phases, to an observation."""

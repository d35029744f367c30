"""A matrix file, as validated reproducers and then as cells."""

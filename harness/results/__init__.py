"""A cell's record, and the folders that hold records."""

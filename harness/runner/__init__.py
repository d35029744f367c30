"""Taking a cell through install, resolve, precompile and run; and many cells at once."""

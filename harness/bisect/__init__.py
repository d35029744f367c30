"""Finding where a bug comes and goes. `search` is the one driver, and each kind of bug is a `Question` put to it."""

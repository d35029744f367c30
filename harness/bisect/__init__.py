"""Finding where a bug comes and goes. `boundaries` is pure, and so is all that it imports."""

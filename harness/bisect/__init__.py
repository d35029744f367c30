"""Finding where a bug comes and goes. `steady`, `flaky` and `boundaries` are pure."""

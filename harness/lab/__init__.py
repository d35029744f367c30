"""Running cells, remembering their runs, and deciding how many it takes. Nothing else calls the runner."""

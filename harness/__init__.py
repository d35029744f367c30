"""jlrepro. The supported Python API is `harness.sessions.register`."""

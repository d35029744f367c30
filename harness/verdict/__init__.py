"""From output and exit status to an outcome, and from there to a verdict. Nothing here does I/O."""

"""From output and exit status to an observation, and from there to a verdict. Nothing here does I/O."""

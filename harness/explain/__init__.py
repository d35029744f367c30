"""From two builds of Julia to the definitions that set them apart. The searching and ranking are pure."""

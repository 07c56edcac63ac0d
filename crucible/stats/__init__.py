"""Statistics over game pairs. Pure functions, with no I/O."""

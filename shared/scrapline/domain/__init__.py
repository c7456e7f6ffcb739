"""Values and rules. Nothing here does I/O, and the time is always an argument."""

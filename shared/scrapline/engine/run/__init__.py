"""One run, from its started lease to its record."""

"""Finding selectors that nobody wrote."""

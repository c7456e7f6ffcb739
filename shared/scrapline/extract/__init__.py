"""From a spec to its items."""

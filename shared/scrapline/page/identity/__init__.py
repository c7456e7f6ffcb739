"""Which page a response is, and whether it is still the one that was watched."""

"""A small shop on loopback, for the demo and the examples."""

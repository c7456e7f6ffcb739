"""Scraps, fires, leases and runs, and how each moves from state to state."""

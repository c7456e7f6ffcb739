"""Stamps: the parts of a page that move though nothing has happened. When in doubt, tell."""

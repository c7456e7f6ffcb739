"""Scores against public test sets. The saved pages are parsed, never opened."""

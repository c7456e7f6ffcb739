"""Turning other tools' watches into scrap files. Nothing here fetches or runs anything."""

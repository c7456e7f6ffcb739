"""Scheduled web scraping with no server to run.

The public surface is the command line, scrap files, events, webhooks and the JSON API.
Every module in this package is private and may change in any release.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]

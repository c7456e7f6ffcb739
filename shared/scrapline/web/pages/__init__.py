"""The dashboard's pages, each with the buttons on it."""

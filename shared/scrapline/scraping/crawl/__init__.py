"""Going from page to page."""

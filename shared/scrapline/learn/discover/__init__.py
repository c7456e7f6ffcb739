"""What a page is for, and the selectors that read it."""

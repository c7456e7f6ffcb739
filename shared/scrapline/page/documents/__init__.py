"""A snapshot as a document, and what a selector finds in it. No I/O."""

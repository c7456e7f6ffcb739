"""From a document to its items, by a recipe. No I/O."""

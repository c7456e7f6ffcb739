"""What a response says: its documents, values, outline, words and prices. No I/O."""

"""From text to typed values."""

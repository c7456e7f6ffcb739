"""The address guard, one HTTP exchange, and the browser's proxy."""

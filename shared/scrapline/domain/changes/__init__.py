"""What a result means beside the baseline: its health, its changes and their history."""

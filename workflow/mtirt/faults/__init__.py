"""What lets the next run finish after a kill or a full disk."""

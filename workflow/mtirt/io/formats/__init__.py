"""The readers of single formats."""

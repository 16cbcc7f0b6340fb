"""Whether to correct, and with which model."""

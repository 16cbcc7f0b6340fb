"""What follows from one posterior."""

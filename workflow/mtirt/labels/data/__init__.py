"""Read or simulate labels."""

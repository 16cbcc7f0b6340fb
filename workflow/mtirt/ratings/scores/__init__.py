"""The scores that users take away."""

"""Sample the posterior of one model."""

"""Sample the annotator models."""

"""Pooling over plausible data sets, for users' own analyses."""

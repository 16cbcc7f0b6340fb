"""Estimate and remove response style with Bayesian multitask item response models."""

__version__ = "0.1.0"

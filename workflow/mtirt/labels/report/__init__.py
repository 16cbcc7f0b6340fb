"""Figures and prose for a study of labels."""

"""Guess a config from the data."""

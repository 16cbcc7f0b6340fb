"""Checks of the examined fit."""

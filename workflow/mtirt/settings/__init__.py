"""Validate the config and resolve the settings of each study."""

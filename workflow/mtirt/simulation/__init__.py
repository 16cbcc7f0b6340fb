"""The calibration and the planner, which need no data."""

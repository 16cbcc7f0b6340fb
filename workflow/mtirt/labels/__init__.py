"""Studies of categorical labels. The folders follow the same stages as those for ratings."""

"""One row a person, to merge with the user's other variables."""

"""From a user's files to the tidy data."""

"""From a user's files to the tidy labels."""

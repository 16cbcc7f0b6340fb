"""From the tidy data to a posterior."""

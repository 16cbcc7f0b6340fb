"""From the tidy labels to a posterior."""

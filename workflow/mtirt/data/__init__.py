"""Read or simulate a study, ending in one tidy data set."""

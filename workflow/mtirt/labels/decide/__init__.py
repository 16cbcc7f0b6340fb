"""Compare the annotator models, combine them, and score them against gold."""

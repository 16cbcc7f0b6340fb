"""Turn draws into predictions, corrected ratings and parameter summaries."""

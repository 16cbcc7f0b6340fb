"""Agreement, model comparison and style statistics."""

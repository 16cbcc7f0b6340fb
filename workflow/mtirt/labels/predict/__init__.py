"""Turn a posterior into tables of items and annotators."""

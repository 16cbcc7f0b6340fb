"""Users' files as cells of text, and the tables and records that mtirt writes."""

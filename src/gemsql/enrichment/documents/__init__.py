"""From documents to passages, each about one row."""

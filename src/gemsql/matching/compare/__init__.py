"""A pair of records as named numbers."""

"""Rows of any shape, turned into one flat, normalized form."""

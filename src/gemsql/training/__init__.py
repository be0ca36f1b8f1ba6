"""Turns tables and labels into a stored model. The only package that imports torch."""

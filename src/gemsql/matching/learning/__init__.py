"""Fitting to the user's tables."""

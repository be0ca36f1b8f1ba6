"""Matching by what short texts mean, where their spelling is not enough."""

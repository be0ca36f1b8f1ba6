"""Candidates, evidence and decisions. Arrow and NumPy in and out; no connection, no torch."""

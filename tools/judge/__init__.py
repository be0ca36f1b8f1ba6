"""Fitting the judge. `python tools/fit_judge.py` runs it."""

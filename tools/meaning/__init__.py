"""What the network that weighs meaning learns from. `python tools/fit_meaning.py` runs it."""

"""From scored pairs to the things that they stand for."""

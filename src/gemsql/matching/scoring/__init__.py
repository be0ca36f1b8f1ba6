"""From a pair's numbers to its score."""

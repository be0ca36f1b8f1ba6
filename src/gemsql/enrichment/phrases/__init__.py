"""The phrase scorer: which stretches of text look like values of which column."""

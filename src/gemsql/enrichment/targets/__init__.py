"""What to fill: the columns, and the values that each is known to hold."""

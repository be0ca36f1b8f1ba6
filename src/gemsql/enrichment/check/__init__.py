"""Whether a sentence says a value of this row: stated, or denied, past, planned, hedged or someone else's."""

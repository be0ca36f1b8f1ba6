"""One cell: its text, dates and quantities, and how alike two are."""

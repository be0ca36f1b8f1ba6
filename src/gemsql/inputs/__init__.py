"""Users' tables, keys and labels, read and checked."""

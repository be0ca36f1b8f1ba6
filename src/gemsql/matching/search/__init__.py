"""Who might match."""

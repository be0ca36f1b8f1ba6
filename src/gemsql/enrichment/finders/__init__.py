"""From passages to mentions of values."""

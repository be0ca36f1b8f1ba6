"""Text as tokens and sentences, and what is known of each language."""

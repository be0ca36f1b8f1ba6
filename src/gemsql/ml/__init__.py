"""Small learners, and how well they do."""

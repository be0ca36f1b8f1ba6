"""Networks that are downloaded: which, from where, and on what device."""

"""A stored index, in which one record can be looked up."""

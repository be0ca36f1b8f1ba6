"""How good a model is on labelled pairs, and pairs laid out for a person to judge."""

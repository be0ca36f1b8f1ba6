"""The phrase scorer's coefficients, which tools/enrichment/fit_phrase_weights.py writes to weights.json.

Each pair weighs one named feature, for tables with few known values and with many.
REVIEW has a weight for each of its network's units instead. None belongs to a column, a word or a domain.
"""

import json
from pathlib import Path

FILE = Path(__file__).with_suffix(".json")
ALL = json.loads(FILE.read_bytes())

PHRASE, FIRST_GUESS, COLUMN, TOPIC = ALL["phrase"], ALL["first_guess"], ALL["column"], ALL["topic"]
REVIEW, REVIEW_OUTPUT = ALL["review"], ALL["review_output"]

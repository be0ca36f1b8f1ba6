"""The word lists of english.toml."""

import tomllib
from pathlib import Path

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))

VERBS, QUALIFIERS, ABSTRACT_NOUNS = (_DATA[name].split() for name in ("verbs", "qualifiers", "abstract_nouns"))
MONTHS, NAME_FILLERS, OPPOSITES = _DATA["months"].split(), _DATA["name_fillers"].split(), _DATA["opposites"]
ABBREVIATIONS, FINAL_ABBREVIATIONS = (set(_DATA[name].split()) for name in ("abbreviations", "final_abbreviations"))
SAME_WORDS = _DATA["same_words"]
CUES, ASKS = ({kind: words.split() for kind, words in _DATA[name].items()} for name in ("cues", "asks"))
FUNCTION_WORDS, DENIAL, ANSWERS = _DATA["function_words"], _DATA["denial"], _DATA["answers"]
FLAGS, NAMES, NUMBERS, UNITS = _DATA["flags"], _DATA["names"], _DATA["numbers"], _DATA["units"]

"""Which characters a sentence denies: "does not cause fever", "sugar-free", "fever is not a symptom"."""

from __future__ import annotations

import re

import numpy as np

from gemsql.enrichment import english
from gemsql.enrichment.tokens import Array, Tokens

REACH = 200  # characters
_DENIES_NEXT = re.compile(rf"(?<![\w-])(?!(?:{english.FALSE_DENIALS})(?!\w))(?:{english.DENIES_NEXT})(?![\w-])", re.I)
_EITHER_WAY = re.compile(r"\b(?:whether|with) or $", re.I)
_DENIES_PREVIOUS = re.compile(english.DENIES_PREVIOUS, re.I)
_CLAUSE_END = re.compile(rf"[.!?](?!\S)|[;()。]|(?<!:)\n(?!(?-i:[a-z]))|\s[-–—|]\s|\b(?:{english.ENDS_DENIAL})\b", re.I)
_LIST_GOES_ON = re.compile(r"(?:,[^,]{1,40}?)+?,?\s(?:or|nor)\s[^,]*|(?:,(?:\s\S+){1,2}?)+?\sand\s[^,]*", re.I)
_SUBJECT_START = re.compile(rf"(?s:.*)(?:[.!?]\s|[;:(\n]|\b(?:{english.ENDS_DENIAL})\b|,\sand\b)", re.I)
_LAST_WORD = re.compile(r"\w*$")


def is_denied(tokens: Tokens, found: Array) -> Array:
    """For each mention. One that holds its own denial, such as "not vaccinated", stands."""
    text = tokens.joined
    denied = np.zeros(len(text) + 1, bool)
    for denial in _DENIES_NEXT.finditer(text):
        if not _EITHER_WAY.search(text, max(denial.start() - 12, 0), denial.start()):
            denied[denial.end() : denial.end() + _reach(_rest(tokens, denial.end()))] = True
    for denial in _DENIES_PREVIOUS.finditer(text):
        before = text[max(denial.start() - REACH, 0) : denial.start()]
        if denial[0].startswith("-"):
            length = len(_LAST_WORD.findall(before)[0])
        else:
            opening = _SUBJECT_START.match(before)
            length = len(before) - (opening.end() if opening else 0)
        denied[denial.start() - length : denial.start()] = True
    return denied[found["start"]] & denied[found["end"] - 1]


def _rest(tokens: Tokens, start: int) -> str:
    """What follows in the same text."""
    text_end = tokens.text_start[np.searchsorted(tokens.text_start, start, "right")] - 1
    return tokens.joined[start : min(start + REACH, text_end)]


def _reach(rest: str) -> int:
    """A denial ends with its clause, or at a comma that does not continue a list."""
    end = _CLAUSE_END.search(rest)
    clause = rest[: end.start()] if end else rest
    comma = clause.find(", ")
    if comma < 0:
        return len(clause)
    items = _LIST_GOES_ON.match(clause, comma)
    return items.end() if items else comma

"""Which characters a sentence denies: "does not cause fever", "sugar-free", "fever is not a symptom"."""

import re

import numpy as np

from gemsql.enrichment.text import english
from gemsql.enrichment.text.tokens import Array, TextTokens, remembered

REACH = 200  # characters
_DENIES_NEXT = re.compile(
    rf"(?<![\w-])(?!(?:{english.DENIAL['false']})(?!\w))(?:{english.DENIAL['of_next']})(?![\w-])", re.I
)
_EITHER_WAY = re.compile(r"\b(?:whether|with) or $", re.I)
_DENIES_PREVIOUS = re.compile(english.DENIAL["of_previous"], re.I)
_CLAUSE_END = re.compile(
    rf"[.!?](?!\S)|[;()。]|(?<!:)\n(?!(?-i:[a-z]))|\s[-–—|]\s|\b(?:{english.DENIAL['end']})\b", re.I
)
_LIST_GOES_ON = re.compile(r"(?:,[^,]{1,40}?)+?,?\s(?:or|nor)\s[^,]*|(?:,(?:\s[^\s,]+){1,2}?)+?\sand\s[^,]*", re.I)
_PREAMBLE = re.compile(r"\s*(?:(?:if|when|unless|although|though|while|since|because)\b[^,]*|without|unlike)", re.I)
_SENTENCE_START = re.compile(r"[.!?]\s|[;\n]")
_CLAUSE_START = re.compile(rf"[:(]|\b(?:{english.DENIAL['end']})\b|,\sand\b|\band$", re.I)
_WORD_START = re.compile(r"\W")


@remembered
def is_denial(word: str) -> bool:
    return _DENIES_NEXT.match(word) is not None


def denied_characters(tokens: TextTokens) -> Array:
    """A denial's own words are not among them, so a value such as "not vaccinated" stands."""
    text = tokens.joined
    denied = np.zeros(len(text) + 1, bool)
    for denial in _DENIES_NEXT.finditer(text):
        opening = _sentence_before(text, denial.start())
        if not _EITHER_WAY.search(opening):
            in_preamble = _PREAMBLE.fullmatch(opening + denial[0]) is not None
            denied[denial.end() : denial.end() + _reach(_rest(tokens, denial.end()), in_preamble)] = True
    for denial in _DENIES_PREVIOUS.finditer(text):
        before = _sentence_before(text, denial.start())
        target = _WORD_START.split(before)[-1] if denial[0].startswith("-") else _CLAUSE_START.split(before)[-1]
        denied[denial.start() - len(target) : denial.start()] = True
    return denied


def _sentence_before(text: str, end: int) -> str:
    return _SENTENCE_START.split(text[max(end - REACH, 0) : end])[-1]


def _rest(tokens: TextTokens, start: int) -> str:
    """What follows in the same text."""
    text_end = tokens.text_start[np.searchsorted(tokens.text_start, start, "right")] - 1
    return tokens.joined[start : min(start + REACH, text_end)]


def _reach(rest: str, in_preamble: bool) -> int:
    """A denial ends with its clause, or at a comma that does not continue a list."""
    end = _CLAUSE_END.search(rest)
    clause = rest[: end.start()] if end else rest
    comma = clause.find(", ")
    if comma < 0:
        return len(clause)
    items = None if in_preamble else _LIST_GOES_ON.match(clause, comma)
    return items.end() if items else comma

"""Passages as the default method sees them: words with their grammatical roles, under their headings."""

from functools import cached_property

import numpy as np

from gemsql.enrichment.text.english import FUNCTION_WORDS
from gemsql.enrichment.text.tokens import Array, TextTokens, remembered

HEADING_WORDS = 10
SENTENCE_REACH = 60  # tokens on either side of a value
_ROLE_OF = {word: role for role, words in FUNCTION_WORDS.items() for word in words.split()}
_ROLE_OF |= {"\n": "stop", ".": "stop", "!": "stop", "?": "stop", "。": "stop", ":": "colon", "：": "colon"}
_ROLE_OF |= {",": "comma", ";": "comma", "，": "comma", "、": "comma", "(": "open", ")": "close"}
ROLES = ("content", "mark", *dict.fromkeys(_ROLE_OF.values()))


@remembered
def role_of(word: str) -> str:
    if len(word) > 1 and word.isupper() and word.lower() in ("it", "us", "who", "am", "me"):
        return "content"
    return _ROLE_OF.get(word.lower().replace("’", "'"), "content" if word[0].isalnum() else "mark")


class Prose(TextTokens):
    @cached_property
    def role(self) -> Array:
        return self.map(lambda word: ROLES.index(role_of(word)), np.int8)

    def has_role(self, *roles: str) -> Array:
        return np.array([role in roles for role in ROLES])[self.role]

    @cached_property
    def is_content(self) -> Array:
        return self.has_role("content")

    @cached_property
    def sentence_first(self) -> Array:
        """Where each token's sentence begins."""
        return np.searchsorted(self.sentence, self.sentence)

    @cached_property
    def sentence_last(self) -> Array:
        return np.searchsorted(self.sentence, self.sentence, "right") - 1

    def sentence_around(self, start: int, end: int) -> tuple[int, int]:
        """In characters. One that runs on is cut short, between words."""
        first, last = self.token_at(start), self.token_at(end - 1)
        opening = max(self.sentence_first[first], first - SENTENCE_REACH)
        closing = min(self.sentence_last[last], last + SENTENCE_REACH)
        return int(self.start[opening]), int(self.end[closing - self.is_break[closing]])

    def is_running_text(self, start: int, end: int) -> bool:
        """Not a title or a list of specifications, which the networks cannot read."""
        joining, small, words = (
            self._kinds_so_far[self.token_at(end - 1) + 1] - self._kinds_so_far[self.token_at(start)]
        )
        return bool(small >= 0.25 * words and (joining > 0 or (words > 2 and self.joined[end - 1] == ".")))

    @cached_property
    def _kinds_so_far(self) -> Array:
        joins = self.has_role("determiner", "auxiliary", "preposition", "clause", "of")
        return np.cumsum(np.pad(np.c_[joins, self.map(str.islower), self.is_word], ((1, 0), (0, 0))), axis=0)

    def token_at(self, character: int) -> int:
        return int(self.end.searchsorted(character, "right"))

    @cached_property
    def item_bounds(self) -> tuple[Array, Array]:
        """The nearest tokens, before and after each, that could part the items of a list."""
        bounds = np.flatnonzero(self.has_role("stop", "comma", "colon", "open", "close", "introducer"))
        after = np.searchsorted(bounds, np.arange(len(self)))
        return bounds[np.maximum(after - 1, 0)], bounds[after]

    @cached_property
    def line(self) -> Array:
        return np.cumsum(self.is_break) - self.is_break

    @cached_property
    def in_heading(self) -> Array:
        """A heading is a short line that starts with #, ends with a colon, or opens a block and is no sentence."""
        ends = np.flatnonzero(self.is_break)
        firsts, lasts = np.r_[0, ends[:-1] + 1], ends - 1
        words = np.bincount(self.line, self.is_word)
        opens_text = np.r_[True, self.text[firsts[1:]] != self.text[firsts[:-1]]] | (np.arange(len(ends)) == 1)
        opens_block = opens_text | np.roll(words == 0, 1)
        has_body = ~np.roll(opens_text, -1)
        unpunctuated = np.bincount(self.line, self.has_role("colon", "comma")) == 0
        title = opens_block & unpunctuated & self.is_word[firsts] & ~self.has_role("stop")[lasts]
        marked = self.map(lambda word: word == "#")[firsts] | self.has_role("colon")[lasts]
        return ((words > 0) & (words <= HEADING_WORDS) & has_body & (title | marked))[self.line]

    @cached_property
    def heading(self) -> Array:
        """The line of the heading that each token stands under, or 0, which is an empty line."""
        latest = np.maximum.accumulate(np.where(self.in_heading, np.arange(len(self)), 0))
        return np.where(self.text[latest] == self.text, self.line[latest], 0)

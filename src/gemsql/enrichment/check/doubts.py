"""Which sentences are worth the check's network. Most say their value plainly, and the network is slow."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from gemsql.enrichment.documents.passages import Finding
from gemsql.enrichment.text import english
from gemsql.enrichment.text.denial import is_denial
from gemsql.enrichment.text.sentences import Prose
from gemsql.enrichment.text.tokens import Array, TextTokens, fold, look_up
from gemsql.pretrained.encoder import encoder, unit

LIKE_A_CUE = 0.6
GENERAL_SHARE = 0.015  # of a passage's words, from which it is reference text
_KINDS = ("denied", "past", "planned", "hedged", "other_subject")
_IS_PARTY = np.array([kind == "other_subject" for kind in _KINDS for _ in english.CUES[kind]])
_CUES = frozenset(fold(word) for kind in _KINDS for word in english.CUES[kind])
_PARTIES = frozenset(map(fold, english.CUES["other_subject"]))
_MODALS = frozenset(["may", "might", "could", "would", "should", "will"])
_PAST_PASSIVE = frozenset(["was", "were", "been"])
_TENDENCIES = frozenset(map(fold, english.CUES["tendencies"]))
_GENERIC = frozenset(map(fold, english.CUES["generic"]))
_GENERAL = frozenset(map(fold, english.CUES["general"]))
_WEAK = frozenset(map(fold, english.CUES["weak"]))


class Doubts:
    """Counts, over any stretch of a batch, of the words that bear on a value's status."""

    def __init__(
        self, prose: Prose, findings: Sequence[Finding], own_words: Array, familiar: Array, model: str
    ) -> None:
        """`own_words` are those of the columns' names, and `familiar` those that stood around true values."""
        self._prose = prose
        edges = np.zeros(len(prose) + 1, np.int64)
        np.add.at(edges, np.searchsorted(prose.end, [one.start for one in findings], "right"), 1)
        np.add.at(edges, np.searchsorted(prose.start, [one.end for one in findings]), -1)
        free = (np.cumsum(edges)[:-1] == 0) & (look_up(own_words, prose.folded) < 0)
        opens = prose.sentence_first == np.arange(len(prose))
        # "May" and "Will" are names, unless they open a sentence.
        usable = free & (~prose.is_capital | opens | prose.map(lambda word: word.isupper() or "-" in word))
        words = [_stem(word) for word in prose.vocabulary]

        def among(choices: frozenset[str]) -> Array:
            return np.array([word in choices for word in words], bool)[prose.word]

        likeness = unit(encoder(model).quick(words)) @ _cue_vectors(model)
        is_like = (likeness.max(axis=1) > LIKE_A_CUE)[prose.word] & prose.is_content
        is_like &= ~prose.map(lambda word: "-" in word)
        used_to = prose.map(lambda word: word.lower() == "used") & np.roll(prose.map(lambda word: word == "to"), -1)
        tends = np.roll(among(_TENDENCIES), -1) | np.roll(among(_TENDENCIES), -2)
        is_tendency = among(_MODALS) & (tends | self._after(among(_GENERIC)))
        cue = usable & (among(_CUES) | used_to)
        self._counts = {
            "cue": cue | (usable & is_like) | (free & prose.map(lambda word: is_denial(word) or word == "?")),
            "strong_cue": cue & ~is_tendency & ~among(_WEAK) & ~(used_to & np.roll(prose.has_role("auxiliary"), 1)),
            # Something happened to it: "was taken out", "has been sold".
            "event": among(_PAST_PASSIVE),
            "party": usable & (among(_PARTIES) | (is_like & _IS_PARTY[likeness.argmax(axis=1)][prose.word])),
            "name": prose.is_capital & prose.is_content & ~opens,
            "new_word": free & prose.is_content & ~prose.has_digit & (look_up(familiar, prose.folded) < 0),
        }
        self._counts = {name: np.r_[0, np.cumsum(marks)] for name, marks in self._counts.items()}
        general = np.bincount(prose.text, among(_GENERAL) | is_tendency)
        self._is_reference = general > GENERAL_SHARE * np.bincount(prose.text, prose.is_word)

    def is_in_reference_text(self, one: Finding) -> bool:
        return bool(self._is_reference[self._prose.text[self._prose.token_at(one.start)]])

    def count(self, kind: str, start: int, end: int) -> int:
        totals = self._counts[kind]
        return int(totals[self._prose.token_at(end - 1) + 1] - totals[self._prose.token_at(start)])

    def is_beside_label(self, one: Finding, label: Array) -> bool:
        first, last = self._prose.token_at(one.start), self._prose.token_at(one.end - 1)
        near = slice(max(first - 3, self._prose.sentence_first[first]), last + 2)
        return bool((look_up(label, self._prose.folded[near]) >= 0).any())

    def _after(self, marks: Array) -> Array:
        totals = np.r_[0, np.cumsum(marks)]
        return np.asarray(totals[:-1] > totals[self._prose.sentence_first])


def word_keys(texts: Sequence[str]) -> Array:
    return TextTokens(texts).word_keys()


def _stem(word: str) -> str:
    """ "Ex-wife" goes by "ex", and "father's" by "father"."""
    word = word.lower().removesuffix("'s").removesuffix("’s")
    return fold(word.partition("-")[0] if word.startswith(("ex-", "then-")) else word)


@cache
def _cue_vectors(model: str) -> Array:
    return unit(encoder(model).quick([word for kind in _KINDS for word in english.CUES[kind]])).T

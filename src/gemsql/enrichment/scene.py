"""A batch of passages, read once for everything that judges its phrases."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gemsql.enrichment.cues import Cues
from gemsql.enrichment.features import one_hot, span_matrix
from gemsql.enrichment.lexicon import Lexicon
from gemsql.enrichment.phrases import find_phrases
from gemsql.enrichment.reading import Reading, role_of
from gemsql.enrichment.tokens import Tokens, look_up
from gemsql.enrichment.vectors import Encoder, unit


class Scene:
    def __init__(
        self, reading: Reading, subjects: Sequence[str], lexicon: Lexicon, cues: Cues, encoder: Encoder
    ) -> None:
        """`subjects` has one for each of the reading's texts."""
        self.reading = reading
        self.word_vectors, rarity = encoder.quick_with_rarity(reading.vocabulary)

        # For each token.
        self.word_classes = lexicon.classify(unit(self.word_vectors))[reading.word]
        self.rarity = rarity[reading.word] * reading.is_content
        self.cues = cues.strengths(reading, self.word_vectors)
        aliases = Tokens([f"{subject} {_initials(subject)}" for subject in subjects])
        subject_words = np.unique(aliases.folded + aliases.text.astype(np.uint64))
        self.in_subject = look_up(subject_words, reading.folded + reading.text.astype(np.uint64)) >= 0
        self.in_subject &= reading.is_content

        # For each phrase.
        self.phrases = find_phrases(reading, self.word_classes, self.rarity, lexicon)
        first, last = self.phrases.first, self.phrases.last
        self.keys = reading.keys(first, last)
        words = span_matrix(first, last, len(reading)) @ one_hot(reading.word, len(self.word_vectors))
        self.vectors = unit(words @ self.word_vectors)
        names = Tokens(subjects)
        self.is_subject = self.keys == names.keys(*names.whole_texts())[reading.text[first]]


def _initials(name: str) -> str:
    return "".join(word[0] for word in name.split() if role_of(word) == "content")

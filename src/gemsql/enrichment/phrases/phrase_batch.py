"""A batch of passages, read once for everything that judges its phrases."""

from collections.abc import Sequence

import numpy as np

from gemsql.enrichment.phrases.candidates import find_phrases
from gemsql.enrichment.phrases.column_words import ColumnWords
from gemsql.enrichment.phrases.lexicon import Lexicon
from gemsql.enrichment.phrases.weighing import one_hot, span_matrix
from gemsql.enrichment.text.sentences import Prose, role_of
from gemsql.enrichment.text.tokens import TextTokens, look_up
from gemsql.pretrained.encoder import Encoder, unit


class PhraseBatch:
    def __init__(
        self, prose: Prose, subjects: Sequence[str], lexicon: Lexicon, cues: ColumnWords, encoder: Encoder
    ) -> None:
        """`subjects` has one for each of the texts."""
        self.prose = prose
        self.word_vectors, rarity = encoder.quick_with_rarity(prose.vocabulary)

        # For each token.
        self.word_classes = lexicon.classify(unit(self.word_vectors))[prose.word]
        self.rarity = rarity[prose.word] * prose.is_content
        self.cues = cues.strengths(prose, self.word_vectors)
        aliases = TextTokens([f"{subject} {_initials(subject)}" for subject in subjects])
        subject_words = np.unique(aliases.folded + aliases.text.astype(np.uint64))
        self.in_subject = look_up(subject_words, prose.folded + prose.text.astype(np.uint64)) >= 0
        self.in_subject &= prose.is_content

        # For each phrase.
        self.phrases = find_phrases(prose, self.word_classes, self.rarity, lexicon)
        first, last = self.phrases.first, self.phrases.last
        self.keys = prose.keys(first, last)
        words = span_matrix(first, last, len(prose)) @ one_hot(prose.word, len(self.word_vectors))
        self.vectors = unit(words @ self.word_vectors)
        names = TextTokens(subjects)
        self.is_subject = self.keys == names.keys(*names.whole_texts())[prose.text[first]]


def _initials(name: str) -> str:
    return "".join(word[0] for word in name.split() if role_of(word) == "content")

"""Every short span of a batch of passages, described by hashed features of its words, shape and surroundings."""

import re
from collections.abc import Sequence

import numpy as np

from gemsql.enrichment.text.hashes import mix, occurrences
from gemsql.enrichment.text.tokens import PIECES, Array, TextTokens, span_hashes, span_sums, stable_hash

SLOT_BITS = 17


def _bucket(counts: Array) -> Array:
    return np.log2(counts + 1).astype(np.int64)


class Spans:
    def __init__(self, texts: Sequence[str], longest: int) -> None:
        tokens = self.tokens = TextTokens(texts, PIECES)
        # A value may end in a sign, as 24" and C++ do, or start with one, as $5 does.
        closes = tokens.is_word | (tokens.map(lambda word: word in "\"'%+°″”") & tokens.glued)
        opens = tokens.is_word | (tokens.map(lambda word: word in "$€£¥") & np.roll(tokens.is_word & tokens.glued, -1))
        self.first, self.last = tokens.spans(opens, closes, tokens.is_break, longest)
        self.start, self.end = tokens.start[self.first], tokens.end[self.last]
        self.text = tokens.text[self.first]
        self.keys = tokens.keys(self.first, self.last)

    def __len__(self) -> int:
        return len(self.first)

    def slots(self, known_in: Array) -> Array:
        """A row of weight positions for each span. `known_in` stands for the columns that know its value."""
        tokens, first, last = self.tokens, self.first, self.last
        everything = np.ones(len(tokens), bool)
        spacing = mix(tokens.shapes, tokens.glued)
        exact_shape = tokens.map(lambda word: stable_hash(re.sub(r"\d", "9", re.sub(r"[^\W\d]", "a", word))), np.uint64)
        word = np.where(tokens.map(lambda word: word[0].isdigit()), np.uint64(9), tokens.folded)
        shape = span_hashes(tokens.shapes, everything, first, last)
        template = span_hashes(word, everything, first, last)
        earlier, total = occurrences(mix(self.keys, self.text))
        line = np.cumsum(tokens.is_break)
        line_number = np.minimum(line - line[tokens.whole_texts()[0]][tokens.text], 2)[first]
        place = first - np.maximum.accumulate(np.where(tokens.is_break, np.arange(len(tokens)), 0))[first]
        words = np.minimum(span_sums(~tokens.glued, first, last) + tokens.glued[first], 6)
        features = [
            self.keys,
            shape,
            template,
            span_hashes(exact_shape, everything, first, last),
            known_in,
            mix(known_in, words),
            words,
            mix(line_number, _bucket(place)),
            mix(earlier == 0, _bucket(total)),
            mix(line_number, np.minimum(occurrences(mix(shape, self.text))[0], 2)),
            mix(template, np.minimum(occurrences(mix(template, self.text))[0], 3)),
            mix(spacing[first], spacing[first - 1]),
            mix(spacing[last], spacing[last + 1]),
            mix(word[first - 1], word[last + 1]),
            mix(shape, word[first - 1]),
            mix(shape, word[last + 1]),
        ]
        for edge, step in ((first, -1), (last, 1)):
            near = [self._neighbour(word, edge, step * distance) for distance in (1, 2, 3)]
            features += [tokens.folded[edge], mix(word[edge], near[0]), near[0], mix(*near[:2]), mix(*near)]
            features += [mix(word[edge], word[np.clip(edge - step, first, last)]), mix(word[edge], line_number)]
        features.append(tokens.map(lambda word: stable_hash(word[-3:].lower()), np.uint64)[last])
        columns = [mix(number, feature) for number, feature in enumerate(features)]
        # These share their weights between distances: a label says the same one word further off.
        lettered: Array = np.flatnonzero(tokens.map(lambda word: word[0].isalpha() or word == "\n"))
        for side, origin, step in (
            (100, np.searchsorted(lettered, first), -1),
            (200, np.searchsorted(lettered, last, "right") - 1, 1),
        ):
            for distance in (1, 2, 3):
                at = lettered[np.clip(origin + step * distance, 0, len(lettered) - 1)]
                columns.append(mix(side + (distance > 1), self._neighbour(word, first, at - first)))
        columns += [mix(300, np.where(first + at < last, word[np.minimum(first + at, last)], 0)) for at in (1, 2, 3)]
        return np.stack([(column >> np.uint64(64 - SLOT_BITS)).astype(np.int32) for column in columns], axis=1)

    def _neighbour(self, values: Array, origin: Array, step: Array | int) -> Array:
        """Never from another passage, so that a batch's make-up cannot change a score."""
        tokens = self.tokens
        at: Array = np.clip(origin + step, 0, len(tokens) - 1)
        return np.where((tokens.text[at] == tokens.text[origin]) & ~tokens.is_break[at], values[at], np.uint64(0))

"""What the known values alone say about a span: whether it is one, is shaped like one, or means much the same."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import softmax

from gemsql.enrichment.targets.columns import Column
from gemsql.enrichment.targets.known_values import Known
from gemsql.enrichment.text import english
from gemsql.enrichment.text.tokens import (
    Array,
    TextTokens,
    fold,
    look_up,
    remembered,
    span_hashes,
    stable_hash,
    text_keys,
)
from gemsql.pretrained.encoder import Encoder, unit

SAMPLE = 3_000  # known values that the classifier is fitted on, over all columns
COMMON_WORDS = 300
BACKGROUND = (english.VERBS, english.QUALIFIERS, english.ABSTRACT_NOUNS)


class ColumnIndex:
    """From a key to each column's share of values that have it."""

    def __init__(self, keys: Array, columns: Array, width: int) -> None:
        self._keys, rows = np.unique(keys, return_inverse=True)
        sizes = np.bincount(columns, minlength=width)
        # The last row is empty, for the keys that look_up does not find.
        self._shares = sparse.csr_array((1 / sizes[columns], (rows, columns)), (len(self._keys) + 1, width), np.float32)

    def has(self, keys: Array) -> Array:
        return look_up(self._keys, keys) >= 0

    def shares(self, keys: Array) -> Array:
        return np.asarray(self._shares[look_up(self._keys, keys)].toarray())


@remembered
def _template(word: str) -> int:
    return stable_hash(re.sub(r"\d+(?:[.,]\d+)*", "9", fold(word)))


def templates(tokens: TextTokens, first: Array, last: Array) -> Array:
    """Equal for '500 GB' and '2 gb', and for 'KX-20' and 'KX-7'."""
    hashes = tokens.map(_template, np.uint64)
    return span_hashes(hashes, tokens.is_word, first, last)


def shapes(tokens: TextTokens, first: Array, last: Array) -> Array:
    return span_hashes(tokens.shapes, tokens.is_word, first, last)


class Lexicon:
    def __init__(self, columns: Sequence[Column], known: Sequence[Known], encoder: Encoder) -> None:
        self.labels = [column.label for column in columns]
        self.is_scalar = np.array([not column.is_list for column in columns])
        self.width = len(known)
        self.sizes = np.array([len(column.values) for column in known])
        typical = np.median(self.sizes[1:][self.sizes[1:] > 0]) if self.sizes[1:].any() else 1
        self.richness = float(np.interp(np.log(typical), np.log([8, 100]), [0, 1]))
        self._label_words = TextTokens(self.labels).word_keys()
        self.repeats = np.array([column.repeats for column in known])
        owners = np.repeat(np.arange(self.width), self.sizes)
        tokens = TextTokens([value for column in known for value in column.values])
        first, last = tokens.whole_texts()
        keys = tokens.keys(first, last)
        self.values = ColumnIndex(keys, owners, self.width)
        self._by_key = [
            dict(zip(keys[owners == at].tolist(), column.values, strict=True)) for at, column in enumerate(known)
        ]
        self.templates = ColumnIndex(templates(tokens, first, last), owners, self.width)
        self.shapes = ColumnIndex(shapes(tokens, first, last), owners, self.width)
        heads = tokens.folded[last]
        self.heads = ColumnIndex(heads, owners, self.width)
        self.words = tokens.word_keys()
        lengths = np.ones((6, self.width))
        np.add.at(lengths, (np.clip(last - first + 1, 0, 5), owners), 1)
        lengths /= lengths.sum(axis=0)
        self.length_odds = np.log(lengths / lengths.mean(axis=1, keepdims=True))

        each = max(SAMPLE // self.width, 50)
        self.samples = [column.values[:each] for column in known]
        self.vectors = [unit(encoder.quick(values)) for values in self.samples]
        background = [*BACKGROUND, encoder.common_words(COMMON_WORDS)]
        self._weights, self._bias = _fit([*self.vectors, *(unit(encoder.quick(words)) for words in background)])
        # How much better than the others each column's own values are told apart. A few values cannot show it.
        own = np.array([self.classify(vectors)[:, at].sum() for at, vectors in enumerate(self.vectors)])
        own /= np.maximum([*map(len, self.samples)], 1)
        self.distinct = self.richness * np.clip(3 * (own - own.sum() / max((self.sizes > 0).sum(), 1)), -1, 1)

    def in_label(self, tokens: TextTokens) -> Array:
        """Whether each token is a word of a column's name."""
        return look_up(self._label_words, tokens.folded) >= 0

    def classify(self, vectors: Array) -> Array:
        """Probabilities of the columns, then of a verb, a qualifier, an abstract noun and any other word."""
        return np.asarray(softmax(vectors @ self._weights + self._bias, axis=1))

    def nearness(self, vectors: Array) -> Array:
        """Similarity to each column's nearest known value."""
        return np.stack([(vectors @ known.T).max(axis=1, initial=0) for known in self.vectors], axis=1)

    def nearest(self, texts: Sequence[str], vectors: Array, columns: Array) -> list[str | None]:
        """For each text, the same value in its column or else the most similar one of the column's sample."""
        keys = text_keys(texts).tolist()
        nearest: list[str | None] = [None] * len(texts)
        for column in np.flatnonzero(self.sizes):
            own = np.flatnonzero(columns == column)
            for at, best in zip(
                own.tolist(), (vectors[own] @ self.vectors[column].T).argmax(axis=1).tolist(), strict=True
            ):
                nearest[at] = self._by_key[column].get(keys[at], self.samples[column][best])
        return nearest


def _fit(classes: list[Array], steps: int = 60, penalty: float = 0.25) -> tuple[Array, Array]:
    """A softmax regression in which every class weighs the same, by accelerated gradient descent.

    Unit vectors bound the curvature, so a fixed step is safe, and this takes less time than importing a solver.
    """
    sizes = np.array([len(vectors) for vectors in classes])
    inputs = np.concatenate(classes)
    inputs = np.c_[inputs, np.full(len(inputs), 0.2, np.float32)]
    labels = np.repeat(np.arange(len(classes)), sizes)
    # A class of three examples is trusted less than one of three hundred.
    mass = (sizes / (sizes + 5) / np.maximum(sizes, 1))[labels].astype(np.float32)[:, None] / len(classes)
    decay = penalty / 2_000
    curvature = np.linalg.eigvalsh((inputs * mass).T @ inputs)[-1] / 4 + decay
    absent = np.where(sizes > 0, 0, -30).astype(np.float32)
    weights = ahead = np.zeros((inputs.shape[1], len(classes)), np.float32)
    for step in range(steps):
        errors = softmax(inputs @ ahead + absent, axis=1)
        errors[np.arange(len(labels)), labels] -= 1
        previous, weights = weights, ahead - (inputs.T @ (errors * mass) + decay * ahead) / curvature
        ahead = weights + step / (step + 3) * (weights - previous)
    return weights[:-1], 0.2 * weights[-1] + absent

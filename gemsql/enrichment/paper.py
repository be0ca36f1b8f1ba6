"""`method := 'paper'`: Algorithm 1 of THOR (Rahman et al., ICDE 2024), on spaCy's parser and word vectors."""

from __future__ import annotations

import os
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import Any

import numpy as np

from gemsql.enrichment.known import Known
from gemsql.enrichment.layout import Layout
from gemsql.enrichment.passages import Passage, mentions
from gemsql.enrichment.tokens import Array, Tokens
from gemsql.enrichment.vectors import unit
from gemsql.errors import GemsqlError

DEFAULT_PIPELINE = "en_core_web_md"
DEFAULT_TAU = 0.8
LONGEST_SUBPHRASE = 8
BLOCK = 2_048  # rows of a similarity matrix held at once


@cache
def pipeline(name: str) -> Any:
    import spacy

    fix = (
        f"Run: python -m spacy download {DEFAULT_PIPELINE}   "
        "(or set GEMSQL_SPACY_MODEL to the name or folder of another one)"
    )
    try:
        nlp = spacy.load(name, exclude=["ner", "lemmatizer"])
    except OSError as error:
        raise GemsqlError(f"method 'paper' needs the spaCy model {name!r}, which is not installed. {fix}") from error
    if not nlp.vocab.vectors.size:
        raise GemsqlError(f"method 'paper' needs word vectors, and the spaCy model {name!r} has none. {fix}")
    return nlp


def best_similarity(queries: Array, targets: Array) -> tuple[Array, Array]:
    """Each query's highest cosine with a target, and which target that is."""
    best, which = np.zeros(len(queries), np.float32), np.zeros(len(queries), np.int64)
    for low in range(0, len(targets), BLOCK):
        similarity = queries @ targets[low : low + BLOCK].T
        better = similarity.max(axis=1) > best
        best[better], which[better] = similarity.max(axis=1)[better], low + similarity.argmax(axis=1)[better]
    return best, which


class PaperMatcher:
    batch_characters = 40_000

    def __init__(self, layout: Layout, known: Sequence[Known]) -> None:
        """Line 2: a concept is represented by its seeds and by every word that is within tau of one."""
        self._pipeline = os.environ.get("GEMSQL_SPACY_MODEL", DEFAULT_PIPELINE)
        self._tau = DEFAULT_TAU if layout.options.threshold is None else layout.options.threshold
        self._seeds = [column.values for column in known]
        self._seed_vectors = [self.embed(values) for values in self._seeds]
        words = unit(np.asarray(pipeline(self._pipeline).vocab.vectors.data))
        self.representatives = [
            np.concatenate([seeds, words[self._reaches_tau(best_similarity(words, seeds)[0])]])
            for seeds in self._seed_vectors
        ]

    def embed(self, texts: Sequence[str]) -> Array:
        nlp = pipeline(self._pipeline)
        vectors = [doc.vector for doc in nlp.tokenizer.pipe(text.lower() for text in texts)]
        return unit(np.array(vectors, np.float32).reshape(len(texts), nlp.vocab.vectors_length))

    def match(self, vectors: Array) -> Array:
        """Line 8: for each phrase and concept, whether a representative is within tau."""
        return np.stack([self._reaches_tau(best_similarity(vectors, own)[0]) for own in self.representatives], axis=1)

    def find(self, passages: Sequence[Passage]) -> tuple[Tokens, Array, list[str], list[str | None]]:
        """Lines 5 to 15, with each distinct subphrase scored once."""
        tokens = Tokens([passage.text for passage in passages])
        phrase, start, end = self._subphrases(passages, tokens.text_start)
        texts = [tokens.joined[low:high] for low, high in zip(start.tolist(), end.tolist(), strict=True)]
        distinct = {text: at for at, text in enumerate(dict.fromkeys(text.lower() for text in texts))}
        which = np.array([distinct[text.lower()] for text in texts], np.int64)
        concept, score, seed = self._entities(list(distinct))
        order = np.lexsort((start - end, -score[which], phrase))
        best = order[np.unique(phrase[order], return_index=True)[1]]
        best = best[concept[which[best]] >= 0]
        found = mentions(start[best], end[best], concept[which[best]], np.round(score[which[best]], 4))
        return tokens, found, [texts[at] for at in best], [seed[at] for at in which[best]]

    def _subphrases(self, passages: Sequence[Passage], offsets: Array) -> Array:
        """Rows of noun phrase number, start and end, for every part that has no stop word at either end."""
        rows = []
        docs = pipeline(self._pipeline).pipe((passage.text for passage in passages), batch_size=16)
        for offset, doc in zip(offsets, docs, strict=False):
            for chunk in doc.noun_chunks:
                words = [word for word in chunk if not (word.is_stop or word.is_punct or word.is_space)]
                rows += [
                    (offset + chunk.start_char, offset + first.idx, offset + last.idx + len(last))
                    for at, first in enumerate(words)
                    for last in words[at : at + LONGEST_SUBPHRASE]
                ]
        return np.array(rows, np.int64).reshape(-1, 3).T

    def _entities(self, phrases: list[str]) -> tuple[Array, Array, list[str | None]]:
        """Each phrase's concept (-1 for none), its score, and the seed that it was compared with."""
        vectors = self.embed(phrases)
        matches = self.match(vectors)
        centres = np.stack([own.sum(axis=0) / max(len(own), 1) for own in self.representatives])
        mean_similarity = np.where(matches, vectors @ centres.T, -np.inf)
        concept = np.where(matches.any(axis=1), mean_similarity.argmax(axis=1), -1)
        score = np.zeros(len(phrases))
        seed: list[str | None] = [None] * len(phrases)
        for position, seeds in enumerate(self._seeds):
            own = np.flatnonzero(concept == position)
            for at, semantic, nearest in zip(
                own, *best_similarity(vectors[own], self._seed_vectors[position]), strict=True
            ):
                seed[at] = seeds[nearest]
                score[at] = (min(semantic, 1) + sum(syntactic_scores(phrases[at], seeds[nearest].lower()))) / 3
        return concept, score, seed

    def _reaches_tau(self, similarity: Array) -> Array:
        # In whole percent, as spaczz compares them.
        return np.round(similarity * 100) >= max(round(self._tau * 100), 1)


def syntactic_scores(phrase: str, seed: str) -> tuple[float, float]:
    """Lines 11 and 12: Jaccard similarity of the words, and gestalt similarity of the characters."""
    words, seed_words = set(phrase.split()), set(seed.split())
    return len(words & seed_words) / len(words | seed_words), SequenceMatcher(None, phrase, seed).ratio()

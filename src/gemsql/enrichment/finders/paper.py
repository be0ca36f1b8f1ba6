"""`method := 'paper'`: Algorithm 1 of THOR (Rahman et al., ICDE 2024), on spaCy's parser and word vectors.

One step is ours: the best subphrase is reported with its own modifiers, "enlarged spleen" and not "spleen".
"""

import os
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import Any

import numpy as np

from gemsql.enrichment.documents.passages import Finding, Passage, as_findings, mentions
from gemsql.enrichment.targets.columns import Targets
from gemsql.enrichment.targets.known_values import Known
from gemsql.enrichment.text.sentences import Prose
from gemsql.enrichment.text.tokens import Array
from gemsql.errors import GemsqlError
from gemsql.pretrained.encoder import unit

DEFAULT_PIPELINE = "en_core_web_md"
DEFAULT_TAU = 0.9
LONGEST_SUBPHRASE = 8
NOUNS = ("NOUN", "PROPN")
MODIFIERS = ("amod", "compound", "nmod", "npadvmod", "advmod")
BLOCK = 2_048  # rows of a similarity matrix held at once
_LINE = re.compile(r"[^\n]+")
_INSIDE_WORD = re.compile(r"(?<=\w-)\w|(?<=\w)-\w")


@cache
def pipeline(name: str) -> Any:
    try:
        import spacy
    except ImportError as error:
        raise GemsqlError(
            "method 'paper' needs spaCy, which comes with the extra [paper]. In gemsql's checkout, run: "
            f'pip install ".[paper]" && python -m spacy download {DEFAULT_PIPELINE}'
        ) from error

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


def noun_phrases(doc: Any) -> list[Any]:
    """Line 6: the subtree of each noun, with its modifiers and prepositional phrases but without its conjuncts."""
    phrases: list[Any] = []
    for noun in reversed(doc):
        if noun.pos_ in NOUNS and not (phrases and noun.i >= phrases[-1].start):
            stop = noun.i + 1
            if phrases and phrases[-1].start == stop + 1 and doc[stop].dep_ == "prep" and doc[stop].head == noun:
                stop = phrases.pop().end
            phrases.append(doc[noun.left_edge.i : stop])
    return phrases[::-1]


def _parts(phrase: Any, text: str) -> Iterator[tuple[int, int, int]]:
    """Every run of whole words with no stop word at either end, as (start of its modifiers, start, end)."""
    words = [word for word in phrase if not (word.is_stop or word.is_punct or word.is_space)]
    for at, first in enumerate(words):
        for last in words[at : at + LONGEST_SUBPHRASE]:
            end = last.idx + len(last)
            if not (_INSIDE_WORD.match(text, first.idx) or _INSIDE_WORD.match(text, end)):
                opening = first
                for word in reversed(words[:at]):
                    is_adjacent = text[word.idx + len(word) : opening.idx] in (" ", "-")
                    if not (is_adjacent and word.dep_ in MODIFIERS and word.i < word.head.i <= last.i):
                        break
                    opening = word
                yield opening.idx, first.idx, end


def best_similarity(queries: Array, targets: Array) -> tuple[Array, Array]:
    """Each query's highest cosine with a target, and which target that is."""
    best, which = np.zeros(len(queries), np.float32), np.zeros(len(queries), np.int64)
    for low in range(0, len(targets), BLOCK):
        similarity = queries @ targets[low : low + BLOCK].T
        better = similarity.max(axis=1) > best
        best[better], which[better] = similarity.max(axis=1)[better], low + similarity.argmax(axis=1)[better]
    return best, which


class PaperFinder:
    batch_bytes = 40_000

    def __init__(self, targets: Targets, known: Sequence[Known]) -> None:
        """Line 2: a concept is represented by its seeds and by every word that is within tau of one."""
        self._pipeline = os.environ.get("GEMSQL_SPACY_MODEL", DEFAULT_PIPELINE)
        self._tau = DEFAULT_TAU if targets.options.threshold is None else targets.options.threshold
        self._seeds = [column.values for column in known]
        self._spellings = [{value.lower(): value for value in values} for values in self._seeds]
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

    def find(self, passages: Sequence[Passage]) -> tuple[Prose, list[Finding]]:
        """Lines 5 to 15, with each distinct subphrase scored once."""
        tokens = Prose([passage.text for passage in passages])
        phrase, modified, start, end = self._subphrases(passages, tokens.text_start)
        texts = [tokens.joined[low:high] for low, high in zip(start.tolist(), end.tolist(), strict=True)]
        distinct = {text: at for at, text in enumerate(dict.fromkeys(text.lower() for text in texts))}
        which = np.array([distinct[text.lower()] for text in texts], np.int64)
        concept, score, seed = self._entities(list(distinct))
        order = np.lexsort((start - end, -score[which], phrase))
        best = order[np.unique(phrase[order], return_index=True)[1]]
        best = best[concept[which[best]] >= 0]
        found = mentions(modified[best], end[best], concept[which[best]], score[which[best]])
        values = [tokens.joined[low:high] for low, high in zip(found["start"], found["end"], strict=True)]
        findings = as_findings(found, values)
        for finding, at in zip(findings, which[best], strict=True):
            finding.nearest = seed[at]
        return tokens, findings

    def _subphrases(self, passages: Sequence[Passage], offsets: Array) -> Array:
        """For each subphrase: where its noun phrase starts, where its own modifiers start, its start and its end."""
        lines = [
            (offset + line.start(), line[0])
            for offset, passage in zip(offsets, passages, strict=False)
            for line in _LINE.finditer(passage.text)
        ]
        docs = pipeline(self._pipeline).pipe((text for _, text in lines), batch_size=32)
        rows = [
            [offset + place for place in (phrase.start_char, *places)]
            for (offset, text), doc in zip(lines, docs, strict=True)
            for phrase in noun_phrases(doc)
            for places in _parts(phrase, text)
        ]
        return np.array(rows, np.int64).reshape(-1, 4).T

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
            similarity, nearest = best_similarity(vectors[own], self._seed_vectors[position])
            for at, semantic, best in zip(own, similarity, nearest, strict=True):
                # A small model gives several words one vector, so the same spelling breaks the tie.
                instance = seed[at] = self._spellings[position].get(phrases[at], seeds[best])
                score[at] = (min(semantic, 1) + sum(syntactic_scores(phrases[at], instance.lower()))) / 3
        return concept, score.round(4), seed

    def _reaches_tau(self, similarity: Array) -> Array:
        # In whole percent, as spaczz compares them.
        return np.round(similarity * 100) >= max(round(self._tau * 100), 1)


def syntactic_scores(phrase: str, seed: str) -> tuple[float, float]:
    """Lines 11 and 12: Jaccard similarity of the words, and gestalt similarity of the characters."""
    words, seed_words = set(phrase.split()), set(seed.split())
    return len(words & seed_words) / len(words | seed_words), SequenceMatcher(None, phrase, seed).ratio()

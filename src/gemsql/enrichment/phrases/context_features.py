"""Which headings and neighbouring words go with which column, learned from first guesses over a sample."""

from itertools import product

import numpy as np
from scipy import sparse

from gemsql.enrichment.phrases.candidates import Phrases
from gemsql.enrichment.phrases.phrase_batch import PhraseBatch
from gemsql.enrichment.phrases.weighing import Features, one_hot, shares_around, span_matrix, tall
from gemsql.enrichment.text.sentences import Prose
from gemsql.enrichment.text.tokens import Array

CONTEXT_SLOTS = 16_381

# An item of a list takes its column from its surroundings, and a phrase in running text from its own meaning. Some
# columns are a kind of thing, which their values show; others are a role, which headings announce.
_INTERACTIONS = (
    *product(("capital", "list_item", "subject", "distinct", "announced"), ("guesses_in_passage", "kind")),
    *product(("distinct", "announced"), ("any_cue_in_heading", "nearness", "several_words", "list_item")),
    ("any_cue_before", "heading_words"),
    ("list_item", "cue_in_heading"),
    ("outdone", "kind"),
    ("subject", "sentence_length"),
)


class Contexts:
    def __init__(self, sample: PhraseBatch, features: Features, guesses: Array) -> None:
        guesses = guesses.astype(np.float32)
        self._announced = (guesses * features["cue_in_heading"]).sum(axis=0) / (guesses.sum(axis=0) + 5)
        self._frequency = (guesses.sum(axis=0) + 5) / (guesses.sum() + 5 * guesses.shape[1])
        self._context_odds = {}
        for name, words in _contexts(sample).items():
            counts = words.T @ guesses + 5 * self._frequency
            self._context_odds[name] = np.log(counts / counts.sum(axis=1, keepdims=True) / self._frequency)
        inputs = np.pad(sample.vectors, ((0, 0), (0, 1)), constant_values=1)
        spread = (inputs * guesses.sum(axis=1, keepdims=True)).T @ inputs + 3 * np.eye(
            inputs.shape[1], dtype=np.float32
        )
        self._guessed = np.linalg.solve(spread, inputs.T @ guesses)

    def features(self, batch: PhraseBatch, features: Features, guesses: Array) -> Features:
        """What the first guesses, in this batch and over the sample, add to its features."""
        prose, first = batch.prose, batch.phrases.first
        weight = np.maximum(guesses.sum(axis=1, keepdims=True), 1e-6)
        alike = np.clip(batch.vectors @ self._guessed[:-1] + self._guessed[-1], 0.02, 1)
        found = {
            "guesses_in_passage": shares_around(prose.text[first], guesses / weight, weight),
            "guesses_in_sentence": shares_around(prose.sentence[first], guesses / weight, weight),
            "guesses_in_list": _best_sibling(prose, batch.phrases, guesses),
            "column_frequency": np.log(self._frequency * guesses.shape[1])[None],
            "like_guesses": np.log(alike / alike.mean(axis=1, keepdims=True)),
        }
        for name, words in _contexts(batch).items():
            found[name] = words @ self._context_odds[name] / np.sqrt(np.maximum(tall(words.sum(axis=1)), 1))
        found["announced"] = self._announced[None]
        both = features | found
        return found | {f"{one}*{other}": both[one] * both[other] for one, other in _INTERACTIONS}


def _contexts(batch: PhraseBatch) -> dict[str, sparse.csr_array]:
    """The words near each phrase, as hashed sets."""
    prose, first = batch.prose, batch.phrases.first
    words = one_hot((prose.folded % np.uint64(CONTEXT_SLOTS)).astype(np.int64), CONTEXT_SLOTS)
    telling = prose.is_content & ~batch.in_subject
    by_line = (one_hot(prose.line, prose.line[-1] + 1).T * (telling & prose.in_heading)) @ words
    by_sentence = (one_hot(prose.sentence, prose.sentence[-1] + 1).T * telling) @ words
    opening = prose.sentence_first[first] - 1
    contexts = {
        "heading_words": by_line.tocsr()[prose.heading[first]],
        "sentence_words": by_sentence.tocsr()[prose.sentence[first]],
        "words_before": span_matrix(np.maximum(first - 3, opening), first - 1, len(prose)) @ words,
    }
    return {name: (counts > 0).astype(np.float32) for name, counts in contexts.items()}


def _best_sibling(prose: Prose, phrases: Phrases, guesses: Array) -> Array:
    """The best guesses for the items before and after each phrase in an enumeration."""
    items = np.flatnonzero(~prose.has_role("comma", "conjunction", "determiner"))
    separators = np.cumsum(prose.has_role("comma", "conjunction"))
    best = np.zeros_like(guesses)
    for own, other, step in ((phrases.first, phrases.last, -1), (phrases.last, phrases.first, 1)):
        by_edge = np.zeros((len(prose), guesses.shape[1]), guesses.dtype)
        np.maximum.at(by_edge, other, guesses)
        beside = items[np.searchsorted(items, own, "left" if step < 0 else "right") + min(step, 0)]
        best = np.maximum(best, by_edge[beside] * tall(separators[beside] != separators[own]))
    return best

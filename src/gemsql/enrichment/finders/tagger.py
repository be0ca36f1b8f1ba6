"""Learns from filled rows that have documents: where a row's own values stand in its text is a free label.

A linear model learns each column's shapes and surroundings. A second, small one sees its scores for rows that it
was not trained on, with their rivals, and turns them into probabilities.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from gemsql.enrichment.documents.passages import Passage, identities, mentions
from gemsql.enrichment.finders.lesson import Cells
from gemsql.enrichment.finders.tagger_spans import SLOT_BITS, Spans
from gemsql.enrichment.targets.columns import Column
from gemsql.enrichment.targets.known_values import Known
from gemsql.enrichment.text.hashes import mix
from gemsql.enrichment.text.sentences import Prose
from gemsql.enrichment.text.tokens import PIECES, Array, TextTokens, look_up, span_sums, text_keys

LONGEST = 12  # pieces
FOLDS = 4
EPOCHS = 4
LEAST_LOG_ODDS = -5.0
# A NULL may be a value that nobody entered, so it is only weak evidence that the text has none.
NULL_TRUST = 0.1
SOME_LEFT_OUT = 0.4  # the share of values left out at which a NULL is worth no more than that
REFUSAL_TRUST = 3


@dataclass(frozen=True)
class Examples:
    """Spans with a label and a weight for each column."""

    spans: Spans
    subject: Array
    labels: Array
    trust: Array


def label(passages: Sequence[Passage], cells: Cells, refused: Cells, columns: Sequence[Column]) -> Examples:
    subjects = {name: at for at, name in enumerate(dict.fromkeys(passage.subject for passage in passages))}
    owned = [
        (at, column, text) for name, at in subjects.items() for column, texts in cells[name].items() for text in texts
    ]
    owned = owned or [(0, 0, "")]
    owner, column = (np.array([cell[side] for cell in owned], np.int64) for side in (0, 1))
    values = TextTokens([cell[2] for cell in owned], PIECES)
    first, last = values.whole_texts()
    longest = int(np.clip(np.quantile(last - first, 0.98) + 2, 4, LONGEST))
    spans = Spans([passage.text for passage in passages], longest)
    subject = np.array([subjects[passage.subject] for passage in passages])[spans.text]

    # Of the spans with a value's words, those that also end as it does (24" or 24) are preferred.
    wanted, stated = mix(owner, values.keys(first, last)), mix(subject, spans.keys)
    value_sign, span_sign = _signs(values, first, last), _signs(spans.tokens, spans.first, spans.last)
    labels = np.zeros((len(spans), len(columns)), bool)
    for position in np.unique(column):
        own = column == position
        exact = np.isin(mix(stated, span_sign), mix(wanted, value_sign)[own])
        labels[:, position] = exact | (
            np.isin(stated, wanted[own]) & ~np.isin(stated, stated[exact]) & (span_sign == 0)
        )
    filled = np.zeros((len(subjects), len(columns)), bool)
    filled[owner, column] = True
    # Of a row's several documents, one without its value may be older, and hold the value that it had then.
    in_passage = np.zeros((len(passages), len(columns)), bool)
    np.logical_or.at(in_passage, spans.text, labels)
    in_some = np.zeros_like(filled)
    np.logical_or.at(in_some, subject, labels)
    is_list = np.array([one.is_list for one in columns])
    shows = filled[subject] & (is_list | in_passage[spans.text] | ~in_some[subject])
    trust = np.where(shows | labels.any(axis=1, keepdims=True), 1, NULL_TRUST).astype(np.float32)
    for name in refused.keys() & subjects.keys():
        for position, texts in refused[name].items():
            trust[np.isin(stated, mix(subjects[name], text_keys(texts, PIECES))), position] = REFUSAL_TRUST
    return Examples(spans, subject, labels, trust)


def _signs(tokens: TextTokens, first: Array, last: Array) -> Array:
    return ~tokens.is_word[first] * 2 + ~tokens.is_word[last]


class Tagger:
    def __init__(self, examples: Examples, known: Sequence[Known]) -> None:
        from gemsql.ml.hashed_logistic import log_odds

        spans = examples.spans
        self._longest = int((spans.last - spans.first).max()) + 1
        self.examples = np.array([len(np.unique(examples.subject[found])) for found in examples.labels.T])
        self._taught = np.flatnonzero(self.examples)
        keys = [np.unique(text_keys(column.values, PIECES)) for column in known]
        self._known = [keys[position] for position in self._taught]
        tokens = spans.tokens
        taught_words = tokens.map(str.isalpha) & np.isin(tokens.text, spans.text[examples.labels.any(axis=1)])
        self._words = np.unique(tokens.folded[taught_words])
        labels = np.ascontiguousarray(examples.labels[:, self._taught])
        trust = np.ascontiguousarray(examples.trust[:, self._taught])

        is_known = self._known_to_other_rows(spans, examples.subject, labels)
        slots = spans.slots(_column_sets(is_known))
        fold = examples.subject % FOLDS
        held_out = np.empty(labels.shape, np.float32)
        self._weights = np.zeros((2**SLOT_BITS, len(self._taught)), np.float32)
        for number in range(FOLDS):
            weights = _train(slots, labels, trust, np.flatnonzero(fold != number))
            held_out[fold == number] = log_odds(weights, slots[fold == number])
            self._weights += weights / FOLDS
        trust = np.maximum(trust, _null_trust(held_out, labels, trust, examples.subject))
        self._held_out: tuple[Spans, Array, Array, Array, Array] | None = spans, held_out, is_known, labels, trust

    def calibrate(self, guesses: Array, answers: Array) -> Array:
        """Returns each column's F1 on rows held out. `guesses` were found in the same passages without labels, and
        `answers` by the reader."""
        from gemsql.ml.logistic import fit_logistic, linear

        assert self._held_out is not None
        spans, scores, is_known, labels, trust = self._held_out
        at, column, features = self._contenders(spans, scores, is_known, guesses, answers)
        inputs, is_right = _with_columns(features, column, len(self._taught)), labels[at, column]
        # It is drawn towards weights that suit a table with few examples.
        prior = np.zeros(inputs.shape[1] + 1)
        prior[[0, 4, 7, 10]] = 0.6, -0.5, 0.6, 0.5
        self._calibration = fit_logistic(inputs, is_right.astype(float), trust[at, column], prior, stiffness=2)
        is_found, width = linear(self._calibration, inputs) > 0, len(self._taught)
        quality = np.zeros(len(self.examples))
        counted = np.bincount(column, is_found * (trust[at, column] >= 1), width) + labels.sum(axis=0)
        quality[self._taught] = 2 * np.bincount(column, is_found & is_right, width) / counted
        return quality

    def finish(self) -> None:
        """Lets go of the examples."""
        self._held_out = None

    def find(self, passages: Sequence[Passage], guesses: Array, answers: Array) -> Array:
        from gemsql.ml.hashed_logistic import log_odds
        from gemsql.ml.logistic import linear

        spans = Spans([passage.text for passage in passages], self._longest)
        is_known = self._is_known(spans)
        scores = log_odds(self._weights, spans.slots(_column_sets(is_known)))
        at, column, features = self._contenders(spans, scores, is_known, guesses, answers)
        probability = expit(linear(self._calibration, _with_columns(features, column, len(self._taught))))
        return mentions(spans.start[at], spans.end[at], self._taught[column], probability)

    def familiarity(self, prose: Prose) -> Array:
        """For each passage, the share of its words that the teaching passages have too."""
        words = prose.is_content & prose.map(str.isalpha)
        seen = words & (look_up(self._words, prose.folded) >= 0)
        return np.bincount(prose.text, seen) / (np.bincount(prose.text, words) + 0.5)

    def _is_known(self, spans: Spans) -> Array:
        return np.stack([look_up(keys, spans.keys) >= 0 for keys in self._known], axis=1)

    def _known_to_other_rows(self, spans: Spans, subject: Array, labels: Array) -> Array:
        """A row to fill cannot count on its value being known, so a row to learn from does not count its own."""
        is_known = self._is_known(spans)
        for column, found in enumerate(labels.T):
            _, places = np.unique(mix(subject, spans.keys)[found], return_index=True)
            keys, rows = np.unique(spans.keys[found][places], return_counts=True)
            alone = found & np.isin(spans.keys, keys[rows == 1])
            is_known[np.isin(mix(subject, spans.keys), mix(subject, spans.keys)[alone]), column] = False
        return is_known

    def _contenders(
        self, spans: Spans, scores: Array, is_known: Array, guesses: Array, answers: Array
    ) -> tuple[Array, Array, Array]:
        """The spans and columns worth a probability, and what it is computed from."""
        strong = np.isin(spans.start, np.r_[guesses["start"][guesses["score"] > 0.2], answers["start"]])
        at, column = np.nonzero((scores > LEAST_LOG_ODDS) | is_known | strong[:, None])
        own = mentions(spans.start[at], spans.end[at], self._taught[column], 0)
        guess, answer = _scores_of(own, guesses), _scores_of(own, answers)
        anywhere = answers.copy()
        own["column"] = anywhere["column"] = 0
        any_answer = _scores_of(own, anywhere)
        kept = (scores[at, column] > LEAST_LOG_ODDS) | is_known[at, column] | (guess > 0.2) | (answer > 0)
        at, column, guess, answer, any_answer = (values[kept] for values in (at, column, guess, answer, any_answer))

        score = np.clip(scores[at, column], -9, 9).astype(np.float64)
        cell = spans.text[at] * len(self._taught) + column
        value = np.unique(mix(cell, spans.keys[at]), return_inverse=True)[1]
        best_mention = np.full(value.max(initial=0) + 1, -9.0)
        np.maximum.at(best_mention, value, score)
        value_cell = np.zeros(len(best_mention), np.int64)
        value_cell[value] = cell
        odds = np.exp(best_mention)
        rivals = np.maximum(np.bincount(value_cell, odds)[cell] - odds[value], 0)
        other_columns = np.maximum(np.bincount(at, np.exp(score))[at] - np.exp(score), 0)
        tokens = spans.tokens
        features = [
            score,
            np.minimum(score, 0),
            best_mention[value] - score,
            np.log(rivals + 0.02),
            np.log1p(rivals / odds[value]),
            np.log1p(other_columns / np.exp(score)),
            is_known[at, column],
            logit(np.clip(guess, 0.02, 0.98)) - logit(0.02),
            np.log(np.bincount(value)[value]),
            span_sums(~tokens.glued, spans.first[at], spans.last[at]) > 1,
            logit(np.clip(answer, 0.02, 0.98)) - logit(0.02),
            any_answer,
            any_answer - answer,
        ]
        return at, column, np.stack(features, axis=1)


def _null_trust(scores: Array, labels: Array, trust: Array, subject: Array) -> Array:
    """For each column, how far a NULL shows that the text has no value.

    If values were left out, some NULL rows score as high as the better half of the filled ones (Elkan and Noto, 2008).
    """
    best = np.full((subject.max() + 1, scores.shape[1]), -np.inf, np.float32)
    np.maximum.at(best, subject, scores)
    has_value, is_null = np.zeros((2, *best.shape), bool)
    np.logical_or.at(has_value, subject, labels)
    np.logical_or.at(is_null, subject, trust < 1)
    is_null &= ~has_value
    typical = np.nanmedian(np.where(has_value, best, np.nan), axis=0)
    left_out = 2 * (is_null & (best >= typical)).sum(axis=0) + 1
    among = np.minimum(has_value.sum(axis=0), is_null.sum(axis=0))
    return np.asarray(np.clip(1 - left_out / (SOME_LEFT_OUT * among + 1e-9), NULL_TRUST, 1), np.float32)


def _column_sets(is_known: Array) -> Array:
    return is_known @ mix(np.arange(is_known.shape[1]), 1)


def _train(slots: Array, labels: Array, trust: Array, rows: Array) -> Array:
    from gemsql.ml.hashed_logistic import train_epoch

    weights = np.zeros((2**SLOT_BITS, labels.shape[1]), np.float32)
    squares = np.full_like(weights, 0.5)
    shuffle = np.random.default_rng(0)
    for _ in range(EPOCHS):
        train_epoch(weights, squares, slots, labels, trust, shuffle.permutation(rows))
    return weights


def _with_columns(features: Array, column: Array, width: int) -> Array:
    return np.c_[features, np.eye(width)[column]]


def _scores_of(wanted: Array, found: Array) -> Array:
    """For each wanted mention, the best score that it was found with, or 0."""
    order = np.lexsort((-found["score"], identities(found)))
    return np.r_[found["score"][order], 0][look_up(identities(found)[order], identities(wanted))]

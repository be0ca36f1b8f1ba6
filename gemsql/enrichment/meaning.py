"""The column of a phrase, judged by what it means and by the words around it. It needs no filled rows.

A first guess comes from the known values and the columns' names. Over a sample of the documents, those guesses
show which headings and neighbouring words go with which column, and the final guess uses that too.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from gemsql.enrichment import english
from gemsql.enrichment.features import Features, Weights, weigh
from gemsql.enrichment.known import Known
from gemsql.enrichment.layout import Column
from gemsql.enrichment.lexicon import Lexicon, shapes, templates
from gemsql.enrichment.passages import Passage, mentions
from gemsql.enrichment.phrases import Phrases, find_phrases, list_items
from gemsql.enrichment.reading import Reading, role_of
from gemsql.enrichment.tokens import STEM, Array, Tokens, fold, look_up, same_stem, span_sums
from gemsql.enrichment.vectors import chosen_model, encoder, unit
from gemsql.enrichment.weights import COLUMN, FIRST_GUESS, TOPIC

# What the encoder's network may read while learning. Small jobs fit whole.
DEEP_WORDS = 400
DEEP_PHRASES = 400
DEEP_VALUES = 200
CONTEXT_SLOTS = 16_381
LEAST_SCORE = 0.01
_NOT_VALUES = (*english.VERBS[::8], *english.QUALIFIERS[::4], *english.ABSTRACT_NOUNS[::3])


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


def column_label(name: str) -> str:
    """'sideEffects' and 'side_effects' both become 'side effects'."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()


@dataclass(frozen=True)
class Scene:
    """A batch of passages with its candidate phrases."""

    reading: Reading
    phrases: Phrases
    word_vectors: Array  # for each distinct token
    word_classes: Array  # for each token
    vectors: Array  # for each phrase
    in_subject: Array  # whether a token is a word of its passage's subject
    is_subject: Array  # whether a phrase is its passage's subject


class Lookup:
    """Rows of numbers by key, and zeros for other keys."""

    def __init__(self, keys: Array, rows: Array) -> None:
        order = np.argsort(keys)
        self._keys = keys[order]
        self._rows = np.concatenate([rows[order], np.zeros((1, *rows.shape[1:]))]).astype(np.float32)

    def __getitem__(self, keys: Array) -> Array:
        return self._rows[look_up(self._keys, keys)]


class Meaning:
    def __init__(self, columns: Sequence[Column], known: Sequence[Known], sample: Sequence[Passage]) -> None:
        self.model = chosen_model()
        self._is_scalar = np.array([not column.is_list for column in columns])
        self._labels = [column_label(column.name) for column in columns]
        self.lexicon = Lexicon(known, self._labels, encoder(self.model))
        self._label_vectors = _embed_labels(encoder(self.model).quick, self._labels)
        # "diagnosed" names the column "diagnosis", whatever the encoder makes of it.
        self._stems: dict[str, list[tuple[int, str, float]]] = {}
        for column, label in enumerate(self._labels[1:], 1):
            for word in map(fold, label.split()):
                self._stems.setdefault(word[:STEM], []).append((column, word, len(label.split()) ** -0.5))
        scene = self.scene(sample)
        self._read_deeply(scene)
        self.learn_contexts(scene)

    def find(self, passages: Sequence[Passage]) -> tuple[Reading, Array, Array]:
        """The batch's words, its mentions, and the probability that each passage is on the table's topic."""
        scene = self.scene(passages)
        features = self.features(scene)
        on_topic = expit(weigh(TOPIC, self.topic_features(scene, features), self.lexicon.richness))
        on_topic[scene.reading.text[scene.phrases.first[scene.is_subject]]] = 1
        scores = self._probabilities(COLUMN, features | self.context_features(scene, features))
        at, column = np.nonzero(scores >= LEAST_SCORE)
        reading, phrases = scene.reading, scene.phrases
        found = mentions(reading.start[phrases.first[at]], reading.end[phrases.last[at]], column, scores[at, column])
        return reading, found, on_topic

    def scene(self, passages: Sequence[Passage]) -> Scene:
        reading = Reading([passage.text for passage in passages])
        word_vectors = encoder(self.model).quick(reading.vocabulary)
        word_classes = self.lexicon.classify(unit(word_vectors))[reading.word]
        phrases = find_phrases(reading, word_classes, self.lexicon, self._is_scalar)
        words = _span_matrix(phrases.first, phrases.last, len(reading)) @ _one_hot(reading.word, len(word_vectors))
        subjects = Tokens([passage.subject for passage in passages])
        aliases = Tokens([f"{passage.subject} {_initials(passage.subject)}" for passage in passages])
        subject_words = np.unique(aliases.folded + aliases.text.astype(np.uint64))
        in_subject = (look_up(subject_words, reading.folded + reading.text.astype(np.uint64)) >= 0) & reading.is_content
        own_key = subjects.keys(*subjects.whole_texts())[reading.text[phrases.first]]
        is_subject = reading.keys(phrases.first, phrases.last) == own_key
        return Scene(reading, phrases, word_vectors, word_classes, unit(words @ word_vectors), in_subject, is_subject)

    def cues(self, reading: Reading, word_vectors: Array) -> Array:
        """How strongly each token names each column, from 0 to 1."""
        quick = _cue_strength(unit(word_vectors) @ self._label_vectors.T, 0.3)
        for at, word in enumerate(map(fold, reading.vocabulary)):
            for column, label_word, share in self._stems.get(word[:STEM], ()):
                if same_stem(word, label_word):
                    quick[at, column] = max(quick[at, column], share)
        return np.maximum(quick[reading.word], self._deep_cues[reading.folded]) * reading.is_content[:, None]

    def features(self, scene: Scene) -> Features:
        """Each has a row for each phrase and a column for each of the table's, or broadcasts to that."""
        return self._value_features(scene) | self._place_features(scene)

    def _value_features(self, scene: Scene) -> Features:
        reading, lexicon, first, last = scene.reading, self.lexicon, scene.phrases.first, scene.phrases.last
        classes = lexicon.classify(scene.vectors)[:, : lexicon.width]
        is_value = np.clip(classes.sum(axis=1, keepdims=True), 1e-4, 1 - 1e-4)
        kinds = np.maximum(classes / is_value, 1e-4)
        keys = reading.keys(first, last)
        known = lexicon.values.shares(keys) > 0
        nearness = lexicon.nearness(scene.vectors)
        has_digit = _tall(span_sums(reading.has_digit, first, last) > 0)
        shape_share = lexicon.shapes.shares(shapes(reading, first, last))
        deep_nearness, deep_mean, deep_label, deep_margin = self._deep_phrases[keys].transpose(1, 0, 2)
        weight = _tall(expit(scene.phrases.log_odds)) * is_value
        subject = (np.arange(lexicon.width) == 0)[None]
        words = span_sums(reading.is_content, first, last)
        return {
            "bias": np.ones((1, 1)),
            "bounds": _tall(scene.phrases.log_odds),
            "behind": _tall(scene.phrases.behind),
            "outdone": _tall(scene.phrases.behind > 0),
            "is_value": np.log(is_value / (1 - is_value)),
            "kind": np.log(kinds),
            "kind_share": kinds,
            "kinds_in_passage": _mix(reading.text[first], kinds, weight),
            "kinds_in_sentence": _mix(reading.sentence[first], kinds, weight),
            "nearness": nearness,
            "best_nearness": nearness.max(axis=1, keepdims=True),
            "label_nearness": scene.vectors @ self._label_vectors.T,
            "deep": _tall(deep_nearness.any(axis=1)),
            "deep_nearness": deep_nearness,
            "deep_mean": deep_mean,
            "deep_label": deep_label,
            "deep_margin": deep_margin,
            "known": known,
            "known_only_here": known & (known.sum(axis=1, keepdims=True) == 1),
            "very_near": np.maximum(nearness - 0.5, 0),
            "sure_kind": np.maximum(classes - 0.5, 0),
            "known_scalar": known & self._is_scalar,
            "known_in_few": known / np.log2(lexicon.sizes + 2),
            "new_where_values_repeat": ~known * lexicon.repeats,
            "known_head": lexicon.heads.shares(reading.folded[last]) > 0,
            "template": has_digit * np.sqrt(lexicon.templates.shares(templates(reading, first, last))),
            "digit_shape": has_digit * np.sqrt(shape_share),
            "word_shape": ~has_digit * np.sqrt(shape_share),
            "has_digit": has_digit,
            "length": lexicon.length_odds[np.minimum(last - first + 1, 5)],
            "several_words": _tall(last > first),
            "many_words": _tall(last > first + 1),
            "distinct": lexicon.distinct[None],
            "scalar": self._is_scalar[None],
            "subject": subject,
            "own_subject": _tall(scene.is_subject) & subject,
            "words_of_subject": _tall(span_sums(scene.in_subject, first, last) / words) * subject,
            "subject_before_verb": _tall(reading.has_role("auxiliary")[last + 1]) & subject,
            "subject_in_heading": _tall(reading.in_heading[first]) & subject,
        }

    def _place_features(self, scene: Scene) -> Features:
        reading, first, last = scene.reading, scene.phrases.first, scene.phrases.last
        cues = self.cues(reading, scene.word_vectors)
        by_line = np.zeros((reading.line[-1] + 1, self.lexicon.width), np.float32)
        np.maximum.at(by_line, reading.line[reading.in_heading], cues[reading.in_heading])
        heading = by_line[reading.heading[first]]
        opening, closing = reading.sentence_first[first], reading.sentence_last[first]
        before = np.minimum(span_sums(cues, opening - 1, first - 1), 1)
        just_before = np.minimum(span_sums(cues, np.maximum(first - 3, opening - 1), first - 1), 1)
        capital = reading.is_capital & reading.is_content
        joined = capital & np.roll(capital & (reading.sentence_first != np.arange(len(reading))), 1)
        return {
            "cue_in_heading": heading,
            "any_cue_in_heading": heading.max(axis=1, keepdims=True),
            "cue_before": before,
            "any_cue_before": before.max(axis=1, keepdims=True),
            "cue_just_before": just_before,
            "cue_after": np.minimum(span_sums(cues, last + 1, np.maximum(closing, last + 1)), 1),
            "is_cue": _tall((cues[last].max(axis=1) > 0.9) & (first == last)),
            "parts_a_name": _tall(joined[first] | joined[last + 1]),
            "in_heading": _tall(reading.in_heading[first]),
            "list_item": _tall(list_items(reading, first, last)),
            "after_introducer": _tall(reading.has_role("introducer")[first - 1]),
            "in_brackets": _tall(reading.has_role("open")[first - 1]),
            "before_verb": _tall(reading.has_role("auxiliary")[last + 1]),
            "capital": _tall(capital[first]),
            "sentence_length": _tall(np.log(np.clip(closing - opening, 4, 60))),
        }

    def context_features(self, scene: Scene, features: Features) -> Features:
        """What the first guesses, here and over the sample, add."""
        reading, first = scene.reading, scene.phrases.first
        guesses = self._probabilities(FIRST_GUESS, features)
        weight = np.maximum(guesses.sum(axis=1, keepdims=True), 1e-6)
        alike = np.clip(scene.vectors @ self._guessed[:-1] + self._guessed[-1], 0.02, 1)
        found = {
            "guesses_in_passage": _mix(reading.text[first], guesses / weight, weight),
            "guesses_in_sentence": _mix(reading.sentence[first], guesses / weight, weight),
            "guesses_in_list": _best_sibling(reading, scene.phrases, guesses),
            "column_frequency": np.log(self._frequency * self.lexicon.width)[None],
            "like_guesses": np.log(alike / alike.mean(axis=1, keepdims=True)),
        }
        for name, words in _contexts(scene).items():
            found[name] = words @ self._context_odds[name] / np.sqrt(np.maximum(_tall(words.sum(axis=1)), 1))
        found["announced"] = self._announced[None]
        both = features | found
        return found | {f"{one}*{other}": both[one] * both[other] for one, other in _INTERACTIONS}

    def topic_features(self, scene: Scene, features: Features) -> Features:
        """For each passage, how much of it has to do with the table."""
        reading, passage = scene.reading, scene.reading.text[scene.phrases.first]
        count, content = reading.text_count, reading.is_content
        words = np.bincount(reading.text, content, count) + 1

        def mean(values: Array) -> Array:
            return np.bincount(reading.text, values * content, count) / words

        def best(values: Array) -> Array:
            highest = np.zeros(count)
            np.maximum.at(highest, passage, values.max(axis=1, initial=0))
            return highest

        guesses = self._probabilities(FIRST_GUESS, features)
        word_sums = (_one_hot(reading.text, count).T * content) @ _one_hot(reading.word, len(scene.word_vectors))
        gist = unit(word_sums @ scene.word_vectors)
        return {
            "bias": np.ones(count),
            "words_of_subject": np.bincount(reading.text, scene.in_subject, count) > 0,
            "known_words": np.sqrt(mean(look_up(self.lexicon.words, reading.folded) >= 0)),
            "value_words": mean(scene.word_classes[:, : self.lexicon.width].sum(axis=1)),
            "other_words": mean(scene.word_classes[:, -1]),
            "label_gist": (gist @ self._label_vectors.T).max(axis=1),
            "guesses": np.sqrt(np.bincount(passage, guesses[:, 1:].max(axis=1, initial=0) ** 2, count) / words),
            "best_deep_mean": best(features["deep_mean"][:, 1:]),
            "cues": best(features["cue_in_heading"] + features["cue_before"]),
            "length": np.log(np.minimum(words, 200)),
        }

    def _probabilities(self, weights: Weights, features: Features) -> Array:
        log_odds = np.where(self.lexicon.sizes > 0, weigh(weights, features, self.lexicon.richness), -np.inf)
        return np.asarray(softmax(np.pad(log_odds, ((0, 0), (0, 1))), axis=1)[:, :-1])

    def _read_deeply(self, scene: Scene) -> None:
        """Runs the network on the sample's most telling words and phrases."""
        reading, phrases, deep = scene.reading, scene.phrases, encoder(self.model).deep
        labels = _embed_labels(deep, self._labels)
        at = _most_frequent(reading.folded, reading.is_content * (1 + 20 * reading.in_heading), DEEP_WORDS)
        self._deep_cues = Lookup(reading.folded[at], _cue_strength(deep(reading.strings(at, at)) @ labels.T, 0.4))

        keys = reading.keys(phrases.first, phrases.last)
        at = _most_frequent(keys, expit(phrases.log_odds), DEEP_PHRASES)
        samples = [values[: max(DEEP_VALUES // len(labels), 8)] for values in self.lexicon.samples]
        # Short texts all point much the same way; without that direction, only their differences are left.
        centre = deep([*_NOT_VALUES, *encoder(self.model).common_words(50)]).mean(axis=0)
        vectors = unit(deep(reading.strings(phrases.first[at], phrases.last[at])) - centre)
        values = unit(deep([value for values in samples for value in values]) - centre)
        known = np.split(values, np.cumsum([*map(len, samples)])[:-1])
        nearness = np.stack([(vectors @ own.T).max(axis=1, initial=0) for own in known], axis=1)
        mean = vectors @ unit(np.stack([own.sum(axis=0) for own in known])).T
        rows = [nearness, mean, vectors @ unit(labels - centre).T, mean - mean.max(axis=1, keepdims=True)]
        self._deep_phrases = Lookup(keys[at], np.stack(rows, axis=1))

    def learn_contexts(self, scene: Scene) -> None:
        features = self.features(scene)
        guesses = self._probabilities(FIRST_GUESS, features).astype(np.float32)
        self._announced = (guesses * features["cue_in_heading"]).sum(axis=0) / (guesses.sum(axis=0) + 5)
        self._frequency = (guesses.sum(axis=0) + 5) / (guesses.sum() + 5 * self.lexicon.width)
        self._context_odds = {}
        for name, words in _contexts(scene).items():
            counts = words.T @ guesses + 5 * self._frequency
            self._context_odds[name] = np.log(counts / counts.sum(axis=1, keepdims=True) / self._frequency)
        inputs = np.pad(scene.vectors, ((0, 0), (0, 1)), constant_values=1)
        spread = (inputs * guesses.sum(axis=1, keepdims=True)).T @ inputs + 3 * np.eye(
            inputs.shape[1], dtype=np.float32
        )
        self._guessed = np.linalg.solve(spread, inputs.T @ guesses)


def _embed_labels(embed: Callable[[list[str]], Array], labels: list[str]) -> Array:
    """Singular and plural together, since the encoder may have a word for only one of them."""
    other = [label[:-1] if label.endswith("s") else f"{label}s" for label in labels]
    return unit(unit(embed(labels + other)).reshape(2, len(labels), -1).sum(axis=0))


def _initials(name: str) -> str:
    return "".join(word[0] for word in name.split() if role_of(word) == "content")


def _tall(values: Array) -> Array:
    return values[:, None]


def _one_hot(positions: Array, width: int) -> sparse.csr_array:
    rows = len(positions)
    return sparse.csr_array((np.ones(rows, np.float32), positions, np.arange(rows + 1)), (rows, width))


def _span_matrix(first: Array, last: Array, width: int) -> sparse.csr_array:
    """A row for each span, with ones at its tokens."""
    edges = np.r_[0, np.cumsum(last - first + 1)]
    tokens = np.arange(edges[-1]) + np.repeat(first - edges[:-1], last - first + 1)
    return sparse.csr_array((np.ones(len(tokens), np.float32), tokens, edges), (len(first), width))


def _contexts(scene: Scene) -> dict[str, sparse.csr_array]:
    """The words near each phrase, as hashed sets."""
    reading, first = scene.reading, scene.phrases.first
    words = _one_hot((reading.folded % np.uint64(CONTEXT_SLOTS)).astype(np.int64), CONTEXT_SLOTS)
    telling = reading.is_content & ~scene.in_subject
    by_line = (_one_hot(reading.line, reading.line[-1] + 1).T * (telling & reading.in_heading)) @ words
    by_sentence = (_one_hot(reading.sentence, reading.sentence[-1] + 1).T * telling) @ words
    opening = reading.sentence_first[first] - 1
    contexts = {
        "heading_words": by_line.tocsr()[reading.heading[first]],
        "sentence_words": by_sentence.tocsr()[reading.sentence[first]],
        "words_before": _span_matrix(np.maximum(first - 3, opening), first - 1, len(reading)) @ words,
    }
    return {name: (counts > 0).astype(np.float32) for name, counts in contexts.items()}


def _mix(groups: Array, kinds: Array, weight: Array) -> Array:
    """Log of each column's share among the other phrases of the group, against an even share."""
    votes = (kinds * weight).astype(np.float64)
    others = np.maximum((_one_hot(groups, groups.max(initial=0) + 1).T @ votes)[groups] - votes, 0)
    return np.log((others * kinds.shape[1] + 1) / (others.sum(axis=1, keepdims=True) + 1))


def _best_sibling(reading: Reading, phrases: Phrases, guesses: Array) -> Array:
    """The best guesses for the items before and after each phrase in an enumeration."""
    items = np.flatnonzero(~reading.has_role("comma", "conjunction", "determiner"))
    separators = np.cumsum(reading.has_role("comma", "conjunction"))
    best = np.zeros_like(guesses)
    for own, other, step in ((phrases.first, phrases.last, -1), (phrases.last, phrases.first, 1)):
        by_edge = np.zeros((len(reading), guesses.shape[1]), guesses.dtype)
        np.maximum.at(by_edge, other, guesses)
        beside = items[np.searchsorted(items, own, "left" if step < 0 else "right") + min(step, 0)]
        best = np.maximum(best, by_edge[beside] * _tall(separators[beside] != separators[own]))
    return best


def _cue_strength(similarity: Array, floor: float) -> Array:
    """A word is a cue for the column whose name it is nearest to. The subject's name is everywhere, so it has none."""
    similarity[:, 0] = 0
    return np.clip((similarity - floor) / 0.4, 0, 1) * (similarity >= similarity.max(axis=1, keepdims=True) - 0.05)


def _most_frequent(keys: Array, weights: Array, count: int) -> Array:
    """One position of each of the keys with the most weight."""
    _, places, groups = np.unique(keys, return_index=True, return_inverse=True)
    totals = np.bincount(groups, weights)
    order = np.argsort(-totals, kind="stable")[:count]
    return places[order[totals[order] > 0]]

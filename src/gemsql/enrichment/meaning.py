"""The column of a phrase, judged by what it means and by the words around it. It needs no filled rows.

A first guess comes from the known values and the columns' names. Over a sample of the documents, those guesses
show which headings and neighbouring words go with which column, and the final guess uses that too.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from gemsql.enrichment.clues import place_features, value_features
from gemsql.enrichment.contexts import Contexts
from gemsql.enrichment.cues import Cues
from gemsql.enrichment.deep import read_deeply
from gemsql.enrichment.features import Features, Weights, weigh
from gemsql.enrichment.known import Known
from gemsql.enrichment.layout import Column
from gemsql.enrichment.lexicon import Lexicon
from gemsql.enrichment.passages import Passage, mentions
from gemsql.enrichment.reading import Reading
from gemsql.enrichment.review import reviewed
from gemsql.enrichment.scene import Scene
from gemsql.enrichment.tokens import Array
from gemsql.enrichment.topic import topic_features
from gemsql.enrichment.vectors import chosen_model, encoder
from gemsql.enrichment.weights import COLUMN, FIRST_GUESS, TOPIC

LEAST_SCORE = 0.01


class Meaning:
    def __init__(self, columns: Sequence[Column], known: Sequence[Known], sample: Sequence[Passage]) -> None:
        self.model = chosen_model()  # by name, since an encoder cannot be pickled
        self.lexicon = Lexicon(columns, known, encoder(self.model))
        reading = Reading([passage.text for passage in sample])
        self.cues = Cues(self.lexicon.labels, reading, encoder(self.model))
        scene = self.scene(reading, sample)
        self._deep = read_deeply(scene, self.lexicon, encoder(self.model))
        features = self.features(scene)
        self.contexts = Contexts(scene, features, self.probabilities(FIRST_GUESS, features))

    def find(self, passages: Sequence[Passage]) -> tuple[Reading, Array, Array]:
        """The batch's words, its mentions, and the probability that each passage is on the table's topic."""
        reading = Reading([passage.text for passage in passages])
        scene = self.scene(reading, passages)
        first, last = scene.phrases.first, scene.phrases.last
        features = self.features(scene)
        guesses = self.probabilities(FIRST_GUESS, features)

        topic = topic_features(scene, features, guesses, self.lexicon, self.cues.label_vectors)
        on_topic = expit(weigh(TOPIC, topic, self.lexicon.richness))
        on_topic[reading.text[first[scene.is_subject]]] = 1

        features |= self.contexts.features(scene, features, guesses)
        scores = reviewed(scene, features, self.probabilities(COLUMN, features), self.lexicon, on_topic)
        at, column = np.nonzero(scores >= LEAST_SCORE)
        return reading, mentions(reading.start[first[at]], reading.end[last[at]], column, scores[at, column]), on_topic

    def scene(self, reading: Reading, passages: Sequence[Passage]) -> Scene:
        return Scene(reading, [passage.subject for passage in passages], self.lexicon, self.cues, encoder(self.model))

    def features(self, scene: Scene) -> Features:
        return value_features(scene, self.lexicon, self._deep, self.cues.label_vectors) | place_features(scene)

    def probabilities(self, weights: Weights, features: Features) -> Array:
        """Of each column for each phrase. What a row lacks to 1 is the probability that it is no value."""
        log_odds = np.where(self.lexicon.sizes > 0, weigh(weights, features, self.lexicon.richness), -np.inf)
        return np.asarray(softmax(np.pad(log_odds, ((0, 0), (0, 1))), axis=1)[:, :-1])

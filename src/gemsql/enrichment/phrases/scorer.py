"""The column of a phrase, judged by what it means and by the words around it. It needs no filled rows.

A first guess comes from the known values and the columns' names. Over a sample of the documents, those guesses
show which headings and neighbouring words go with which column, and the final guess uses that too.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from gemsql.enrichment.documents.passages import Passage, mentions
from gemsql.enrichment.phrases.column_words import ColumnWords
from gemsql.enrichment.phrases.context_features import Contexts
from gemsql.enrichment.phrases.encoder_features import read_deeply
from gemsql.enrichment.phrases.lexicon import Lexicon
from gemsql.enrichment.phrases.list_review import reviewed
from gemsql.enrichment.phrases.phrase_batch import PhraseBatch
from gemsql.enrichment.phrases.phrase_features import place_features, value_features
from gemsql.enrichment.phrases.topic_features import topic_features
from gemsql.enrichment.phrases.weighing import Features, Weights, weigh
from gemsql.enrichment.phrases.weights import COLUMN, FIRST_GUESS, TOPIC
from gemsql.enrichment.targets.columns import Column
from gemsql.enrichment.targets.known_values import Known
from gemsql.enrichment.text.sentences import Prose
from gemsql.enrichment.text.tokens import Array
from gemsql.pretrained.encoder import chosen_model, encoder

LEAST_SCORE = 0.01


class PhraseScorer:
    def __init__(
        self, columns: Sequence[Column], known: Sequence[Known], sample: Sequence[Passage], device: str
    ) -> None:
        self.model = chosen_model()  # by name, since an encoder cannot be pickled
        self.lexicon = Lexicon(columns, known, encoder(self.model))
        prose = Prose([passage.text for passage in sample])
        self.cues = ColumnWords(self.lexicon.labels, prose, encoder(self.model), device)
        batch = self.batch(prose, sample)
        self._deep = read_deeply(batch, self.lexicon, encoder(self.model), device)
        features = self.features(batch)
        self.contexts = Contexts(batch, features, self.probabilities(FIRST_GUESS, features))

    def find(self, passages: Sequence[Passage]) -> tuple[Prose, Array, Array]:
        """The batch's words, its mentions, and the probability that each passage is on the table's topic."""
        prose = Prose([passage.text for passage in passages])
        batch = self.batch(prose, passages)
        first, last = batch.phrases.first, batch.phrases.last
        features = self.features(batch)
        guesses = self.probabilities(FIRST_GUESS, features)

        topic = topic_features(batch, features, guesses, self.lexicon, self.cues.label_vectors)
        on_topic = expit(weigh(TOPIC, topic, self.lexicon.richness))
        on_topic[prose.text[first[batch.is_subject]]] = 1

        features |= self.contexts.features(batch, features, guesses)
        scores = reviewed(batch, features, self.probabilities(COLUMN, features), self.lexicon, on_topic)
        at, column = np.nonzero(scores >= LEAST_SCORE)
        return prose, mentions(prose.start[first[at]], prose.end[last[at]], column, scores[at, column]), on_topic

    def batch(self, prose: Prose, passages: Sequence[Passage]) -> PhraseBatch:
        return PhraseBatch(
            prose, [passage.subject for passage in passages], self.lexicon, self.cues, encoder(self.model)
        )

    def features(self, batch: PhraseBatch) -> Features:
        return value_features(batch, self.lexicon, self._deep, self.cues.label_vectors) | place_features(batch)

    def probabilities(self, weights: Weights, features: Features) -> Array:
        """Of each column for each phrase. What a row lacks to 1 is the probability that it is no value."""
        log_odds = np.where(self.lexicon.sizes > 0, weigh(weights, features, self.lexicon.richness), -np.inf)
        return np.asarray(softmax(np.pad(log_odds, ((0, 0), (0, 1))), axis=1)[:, :-1])

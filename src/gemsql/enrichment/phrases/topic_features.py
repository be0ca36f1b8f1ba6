"""Whether a passage has anything to do with the table."""

import numpy as np

from gemsql.enrichment.phrases.lexicon import Lexicon
from gemsql.enrichment.phrases.phrase_batch import PhraseBatch
from gemsql.enrichment.phrases.weighing import Features, one_hot
from gemsql.enrichment.text.tokens import Array, look_up
from gemsql.pretrained.encoder import unit


def topic_features(
    batch: PhraseBatch, features: Features, guesses: Array, lexicon: Lexicon, label_vectors: Array
) -> Features:
    """A value for each passage, from its phrases' features and first guesses."""
    prose, passage = batch.prose, batch.prose.text[batch.phrases.first]
    count, content = prose.text_count, prose.is_content
    words = np.bincount(prose.text, content, count) + 1

    def mean(values: Array) -> Array:
        return np.bincount(prose.text, values * content, count) / words

    def best(values: Array) -> Array:
        highest = np.zeros(count)
        np.maximum.at(highest, passage, values.max(axis=1, initial=0))
        return highest

    word_sums = (one_hot(prose.text, count).T * content) @ one_hot(prose.word, len(batch.word_vectors))
    gist = unit(word_sums @ batch.word_vectors)
    return {
        "bias": np.ones(count),
        "words_of_subject": np.bincount(prose.text, batch.in_subject, count) > 0,
        "known_words": np.sqrt(mean(look_up(lexicon.words, prose.folded) >= 0)),
        "value_words": mean(batch.word_classes[:, : lexicon.width].sum(axis=1)),
        "other_words": mean(batch.word_classes[:, -1]),
        "label_gist": (gist @ label_vectors.T).max(axis=1),
        "guesses": np.sqrt(np.bincount(passage, guesses[:, 1:].max(axis=1, initial=0) ** 2, count) / words),
        "best_deep_mean": best(features["deep_mean"][:, 1:]),
        "cues": best(features["cue_in_heading"] + features["cue_before"]),
        "length": np.log(np.minimum(words, 200)),
    }

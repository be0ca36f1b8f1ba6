"""Whether a passage has anything to do with the table."""

import numpy as np

from gemsql.enrichment.features import Features, one_hot
from gemsql.enrichment.lexicon import Lexicon
from gemsql.enrichment.scene import Scene
from gemsql.enrichment.tokens import Array, look_up
from gemsql.enrichment.vectors import unit


def topic_features(
    scene: Scene, features: Features, guesses: Array, lexicon: Lexicon, label_vectors: Array
) -> Features:
    """A value for each passage, from its phrases' features and first guesses."""
    reading, passage = scene.reading, scene.reading.text[scene.phrases.first]
    count, content = reading.text_count, reading.is_content
    words = np.bincount(reading.text, content, count) + 1

    def mean(values: Array) -> Array:
        return np.bincount(reading.text, values * content, count) / words

    def best(values: Array) -> Array:
        highest = np.zeros(count)
        np.maximum.at(highest, passage, values.max(axis=1, initial=0))
        return highest

    word_sums = (one_hot(reading.text, count).T * content) @ one_hot(reading.word, len(scene.word_vectors))
    gist = unit(word_sums @ scene.word_vectors)
    return {
        "bias": np.ones(count),
        "words_of_subject": np.bincount(reading.text, scene.in_subject, count) > 0,
        "known_words": np.sqrt(mean(look_up(lexicon.words, reading.folded) >= 0)),
        "value_words": mean(scene.word_classes[:, : lexicon.width].sum(axis=1)),
        "other_words": mean(scene.word_classes[:, -1]),
        "label_gist": (gist @ label_vectors.T).max(axis=1),
        "guesses": np.sqrt(np.bincount(passage, guesses[:, 1:].max(axis=1, initial=0) ** 2, count) / words),
        "best_deep_mean": best(features["deep_mean"][:, 1:]),
        "cues": best(features["cue_in_heading"] + features["cue_before"]),
        "length": np.log(np.minimum(words, 200)),
    }

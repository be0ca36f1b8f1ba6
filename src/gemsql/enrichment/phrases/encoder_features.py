"""What the encoder's network, which is slow, makes of a sample's most telling phrases."""

from functools import partial

import numpy as np
from scipy.special import expit

from gemsql.enrichment.phrases.column_words import embed_labels
from gemsql.enrichment.phrases.lexicon import Lexicon
from gemsql.enrichment.phrases.phrase_batch import PhraseBatch
from gemsql.enrichment.text import english
from gemsql.enrichment.text.tokens import Lookup, most_frequent
from gemsql.pretrained.encoder import Encoder, unit

# Small jobs fit whole.
DEEP_PHRASES = 400
DEEP_VALUES = 200
_NOT_VALUES = (*english.VERBS[::8], *english.QUALIFIERS[::4], *english.ABSTRACT_NOUNS[::3])


def read_deeply(sample: PhraseBatch, lexicon: Lexicon, encoder: Encoder, device: str) -> Lookup:
    """By a phrase's key: its likeness to each column's nearest value, mean value and name, and the mean's margin."""
    prose, phrases, deep = sample.prose, sample.phrases, partial(encoder.deep, device=device)
    labels = embed_labels(deep, lexicon.labels)
    keys = prose.keys(phrases.first, phrases.last)
    at = most_frequent(keys, expit(phrases.log_odds), DEEP_PHRASES)
    samples = [values[: max(DEEP_VALUES // len(labels), 8)] for values in lexicon.samples]
    # Short texts all point much the same way; without that direction, only their differences are left.
    centre = deep([*_NOT_VALUES, *encoder.common_words(50)]).mean(axis=0)
    vectors = unit(deep(prose.strings(phrases.first[at], phrases.last[at])) - centre)
    values = unit(deep([value for values in samples for value in values]) - centre)
    known = np.split(values, np.cumsum([*map(len, samples)])[:-1])
    nearness = np.stack([(vectors @ own.T).max(axis=1, initial=0) for own in known], axis=1)
    mean = vectors @ unit(np.stack([own.sum(axis=0) for own in known])).T
    rows = [nearness, mean, vectors @ unit(labels - centre).T, mean - mean.max(axis=1, keepdims=True)]
    return Lookup(keys[at], np.stack(rows, axis=1))

"""A model as it would be had it never seen some of the tables' words.

New rows bring words that the frequencies take for the rarest, though they may be the commonest names of another town.
Trees that also learn from pairs read in this way ask for more agreement where the words are unknown.
"""

from dataclasses import replace

import numpy as np

from gemsql.matching.scoring.cascade import Cascade
from gemsql.matching.search.encoded import Encoded
from gemsql.matching.search.tokens import GRAM


def forgetful(cascade: Cascade, encoded: Encoded, words: float, grams: float) -> Cascade:
    """Without these shares of the words and of the 3-grams."""
    frequencies, ids, lexicon = cascade.frequencies, encoded.tokens.ids, cascade.lexicon
    assert lexicon is not None
    shares = np.full(len(frequencies.weights), words)
    shares[ids[ids & 3 == GRAM] >> frequencies.shift] = grams
    return replace(
        cascade,
        frequencies=frequencies._replace(weights=_forgotten(frequencies.weights, shares, frequencies.weights.max())),
        comparison=cascade.comparison._replace(telling=_forgotten(cascade.comparison.telling, words)),
        lexicon=replace(
            lexicon, counts=_forgotten(lexicon.counts, words, 0), telling=_forgotten(lexicon.telling, words)
        ),
    )


def _forgotten(table: np.ndarray, shares: np.ndarray | float, unseen: int | None = None) -> np.ndarray:
    """Most buckets are empty, so the commonest entry is that of an unseen word."""
    unseen = int(np.bincount(table).argmax()) if unseen is None else unseen
    return np.where(np.random.default_rng(0).random(len(table)) < shares, np.uint8(unseen), table)

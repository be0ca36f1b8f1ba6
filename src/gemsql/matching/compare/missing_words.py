"""How telling it is that a pair lacks a word.

Rarity cannot say: matches seldom disagree on "upgrade" or a size, and often on a shop's name, however rare.
"""

import numpy as np
from scipy import sparse

from gemsql.matching.compare.features import TELLING_STEPS
from gemsql.matching.search.encoded import Encoded
from gemsql.matching.search.tokens import CODE, REPEAT, WORD, shift_for

BUCKETS = 2**20
# A word's own share counts once it is in more records than this, and starts from this many average ones.
MIN_RECORDS, PRIOR_RECORDS = 3, 3
LIKELY = 0.02


def learn_telling(encoded: Encoded, a: np.ndarray, b: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """For each bucket of words, how surprising it is that one record of a match has it and the other does not."""
    likely = probabilities > LIKELY
    a, b, probabilities = a[likely], b[likely], probabilities[likely]
    rows, places = np.unique(np.append(a, b), return_inverse=True)
    words = _words(*encoded.holding(rows))
    of_a, of_b = words[places[: len(a)]], words[places[len(a) :]]
    kept, seen = 2 * probabilities @ of_a.multiply(of_b), probabilities @ (of_a + of_b)
    return telling_of(kept, seen, np.bincount(words.indices, minlength=BUCKETS))


def telling_of(kept: np.ndarray, seen: np.ndarray, records: np.ndarray) -> np.ndarray:
    """From how often matches had each word on both sides and on either, and how many records have it."""
    usual = (kept.sum() + 1) / (seen.sum() + 2)
    shares = np.where(records > MIN_RECORDS, (kept + PRIOR_RECORDS * usual) / (seen + PRIOR_RECORDS), usual)
    return np.asarray(np.rint(-TELLING_STEPS * np.log(1 - 0.98 * shares)), np.uint8)


def _words(encoded: Encoded, rows: np.ndarray) -> sparse.csr_array:
    offsets, ids, tags = encoded.tokens
    sizes = np.diff(offsets)[rows]
    owners = np.repeat(np.arange(len(rows)), sizes)
    places = np.repeat(offsets[rows] - np.cumsum(sizes) + sizes, sizes) + np.arange(len(owners))
    is_word = np.isin(ids[places] & 3, (WORD, CODE)) & (tags[places] < REPEAT)
    cells = owners[is_word], ids[places[is_word]] >> shift_for(BUCKETS)
    return sparse.csr_array((np.ones(is_word.sum()), cells), shape=(len(rows), BUCKETS)).minimum(1)

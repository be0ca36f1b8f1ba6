"""Learns the fields' kinds and links, and how each word behaves in matches."""

import numpy as np

from gemsql.matching.compare.field_kinds import find_kinds
from gemsql.matching.compare.missing_words import LIKELY, telling_of
from gemsql.matching.compare.word_alignment import LACKED, align_words
from gemsql.matching.compare.word_evidence import BUCKET_BITS, Lexicon, buckets_of, read_words
from gemsql.matching.compare.word_links import find_links
from gemsql.matching.search.corpus import Corpus
from gemsql.matching.search.pairs import places_in_runs

LINKING_PAIRS = 3000
# The two records of a match prove nothing about a word's rarity.
KNOWN_FROM = 3


def learn_lexicon(corpus: Corpus, a: np.ndarray, b: np.ndarray, probabilities: np.ndarray) -> Lexicon:
    records, likely = corpus.encoded.records, probabilities > LIKELY
    a, b, probabilities = a[likely], b[likely], probabilities[likely]
    kinds = find_kinds(records, corpus.draws)
    words = read_words(kinds, records)
    some = slice(None, None, 1 + len(a) // LINKING_PAIRS)
    links = find_links(words, kinds, a[some], b[some], probabilities[some]).strength[: records.width, : records.width]
    links = np.maximum(links, links.T)

    buckets, holders = buckets_of(words), np.zeros(2**BUCKET_BITS, np.int64)
    np.maximum.at(holders, buckets, words.counts[words.ids, 0])
    counts = np.where(holders < KNOWN_FROM, 0, 255 * np.log(holders.clip(1)) / np.log(len(records) + KNOWN_FROM))

    in_order = np.column_stack([a, b]).ravel()
    sizes = np.diff(words.offsets)[in_order]
    aligned = buckets[np.repeat(words.offsets[in_order], sizes) + places_in_runs(sizes)]
    weights, is_kept = np.repeat(np.repeat(probabilities, 2), sizes), align_words(words, links, a, b).ways != LACKED
    kept, seen = (np.bincount(aligned, own, len(holders)) for own in (weights * is_kept, weights))
    return Lexicon(kinds, links, counts.astype(np.uint8), telling_of(kept, seen, holders))

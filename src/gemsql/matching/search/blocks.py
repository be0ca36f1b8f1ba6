"""Searching only among the records that agree on the columns of `within`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gemsql.matching.search.corpus import Corpus
from gemsql.matching.search.encoded import encode_table


def within_blocks(corpus: Corpus, blocks: Sequence[np.ndarray]) -> Corpus:
    """`blocks` numbers each table's rows. A record whose rows lie in several becomes one record in each."""
    record_of, block_of = np.concatenate(corpus.record_of), np.concatenate(blocks)
    rows = np.flatnonzero((record_of >= 0) & (block_of >= 0))
    units, unit = np.unique(record_of[rows] << 32 | block_of[rows], return_inverse=True)
    records, unit_of = units >> 32, np.full(len(record_of), -1)
    unit_of[rows] = unit
    encoded = corpus.encoded
    if not np.array_equal(records, np.arange(len(corpus))):
        encoded = encode_table(encoded.records.take(records), encoded.frequencies)
    return replace(
        corpus,
        encoded=encoded,
        record_of=tuple(np.split(unit_of, [len(blocks[0])])),
        left_count=int(np.searchsorted(records, corpus.left_count)),
        ranks=corpus.ranks[records],
        blocks=units & 0xFFFFFFFF,
    )

"""How many records of the whole tables hold each token, counted in parts."""

from dataclasses import dataclass

import numpy as np

from gemsql.matching.search.tokens import REPEAT, Frequencies, buckets_for, shift_for, tokenize, weights_for
from gemsql.records.fields import FieldLayout
from gemsql.records.records import Records

# Every task gets the whole count, at nine bits a bucket.
BUCKETS_PER_RECORD, MOST_BUCKETS = 16, 2**25
TOKENS_PER_BYTE = 1.5
COUNT = np.dtype([("bucket", np.uint32), ("side", np.uint8), ("count", np.uint32)])


@dataclass(frozen=True)
class Census:
    """`shared_bits` has a bit for each bucket, which is set if two records that could match have a token there."""

    layout: FieldLayout
    is_one_table: bool
    frequencies: Frequencies
    shared_bits: np.ndarray

    def are_shared(self, ids: np.ndarray) -> np.ndarray:
        buckets = ids >> self.frequencies.shift
        return np.asarray(self.shared_bits[buckets >> 3] >> (buckets & 7) & 1, bool)


def bucket_count(records: int, size: int) -> int:
    """For records of `size` bytes in all."""
    roomy = 1 << (BUCKETS_PER_RECORD * records // 2).bit_length()
    return min(max(buckets_for(int(TOKENS_PER_BYTE * size)), roomy), MOST_BUCKETS)


def count_tokens(records: Records, sides: np.ndarray, buckets: int) -> np.ndarray:
    """As `COUNT`."""
    offsets, ids, tags = tokenize(records)
    keys = ids >> shift_for(buckets) << 1 | np.repeat(sides.astype(np.uint32), np.diff(offsets))
    keys, counts = np.unique(keys[tags < REPEAT], return_counts=True)
    return np.rec.fromarrays([keys >> 1, keys & 1, counts], COUNT)


def total_counts(counts: np.ndarray, span: int, records: int, is_one_table: bool) -> tuple[np.ndarray, np.ndarray]:
    """The weights and `shared_bits` of `span` consecutive buckets, from all their counts."""
    places = counts["bucket"].astype(np.int64) % span * 2 + counts["side"]
    left, right = np.bincount(places, counts["count"], 2 * span).reshape(-1, 2).T
    is_shared = left > 1 if is_one_table else (left > 0) & (right > 0)
    return weights_for(left + right, records), np.packbits(is_shared, bitorder="little")

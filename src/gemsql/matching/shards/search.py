"""Each record's nearest few in tables that are searched in parts.

A record goes to the parts of its few rarest tokens that another record shares. Two records of one thing nearly always
have one of those in common, and so meet. Each part is searched as a whole table is, and the parts' answers are merged.
"""

from dataclasses import dataclass

import numpy as np

from gemsql.matching.search.candidates import DUPLICATE_OVERLAP, MOST_DUPLICATES, candidates_each, nearest
from gemsql.matching.search.encoded import encode
from gemsql.matching.search.index import common_weight, sign
from gemsql.matching.search.pairs import places_in_runs, sorted_unique, split_keys
from gemsql.matching.search.tokens import GRAM
from gemsql.matching.shards.census import Census
from gemsql.matching.shards.shard import Shard
from gemsql.records.records import Records

ROUTES = 8
# Postings that a record may read in each of its parts.
BUDGET = 300
# A token of more records than this leads nowhere, as in a whole table. So no value can make a part large.
MOST_HOLDERS = 8 * BUDGET
FOUND = np.dtype([("a", np.int64), ("b", np.int64), ("overlap", np.float32)])


@dataclass(frozen=True)
class Search:
    """All parts sign with one `cutoff`, so that their overlaps can be compared."""

    census: Census
    parts: int
    cutoff: int
    best: int

    @staticmethod
    def of(census: Census, parts: int) -> Search:
        # A part holds few of the records of a token that did not lead them there, so commoner ones are affordable.
        cutoff = common_weight(census.frequencies, BUDGET * max(parts / ROUTES, 1))
        return Search(census, parts, cutoff, candidates_each(census.frequencies.records, census.is_one_table))

    def routes(self, records: Records) -> tuple[np.ndarray, np.ndarray]:
        """A record and a part for every copy to send."""
        frequencies = self.census.frequencies
        offsets, ids, weights, _ = sign(encode(records, frequencies), self.cutoff)
        leads = self.census.are_shared(ids) & (frequencies.record_counts() <= MOST_HOLDERS)[weights]
        rows, ids, weights = np.repeat(np.arange(len(records)), np.diff(offsets))[leads], ids[leads], weights[leads]
        # The rare 3-grams of a slip are shared by chance, and there are several to each.
        order = np.argsort(
            rows << 40 | (ids & 3 == GRAM).astype(np.int64) << 39 | (127 - weights.astype(np.int64)) << 32 | ids
        )
        chosen = order[places_in_runs(np.bincount(rows)) < ROUTES]
        return split_keys(sorted_unique(rows[chosen] << 32 | (ids[chosen] >> 3) % self.parts))

    def in_part(self, shard: Shard) -> np.ndarray:
        """As `FOUND`."""
        corpus = shard.corpus
        signatures, is_left = sign(corpus.encoded, self.cutoff), np.arange(len(corpus)) < corpus.left_count
        sides = [(is_left, is_left)] if corpus.is_one_table else [(is_left, ~is_left), (~is_left, is_left)]
        found = [nearest(signatures, *side, self.best + corpus.is_one_table, BUDGET) for side in sides]
        a, b, overlaps = map(np.concatenate, zip(*found, strict=True))
        return np.rec.fromarrays([shard.ids[a], shard.ids[b], overlaps], FOUND)[a != b]


def merged(found: np.ndarray, best: int) -> tuple[np.ndarray, np.ndarray]:
    """The best of all that was found for some records, and the rank of each among its record's."""
    found = found[np.lexsort((found["b"], -found["overlap"], found["a"]))]
    found = found[np.append(True, (found["a"][1:] != found["a"][:-1]) | (found["b"][1:] != found["b"][:-1]))]
    ranks = places_in_runs(np.unique(found["a"], return_counts=True)[1])
    kept = (ranks < best) | ((found["overlap"] > DUPLICATE_OVERLAP) & (ranks < MOST_DUPLICATES))
    return found[kept], ranks[kept]

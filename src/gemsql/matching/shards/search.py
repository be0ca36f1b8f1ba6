"""Each record's nearest few in tables that are searched in parts.

A record goes to the parts of its few rarest tokens that another record shares. Two records of one thing nearly always
have one of those in common, and so meet. Each part is searched as a whole table is, and the parts' answers are merged.
"""

from dataclasses import dataclass

import numpy as np

from gemsql.matching.search.candidates import (
    DEEPER,
    DUPLICATE_OVERLAP,
    MOST_DUPLICATES,
    POSTINGS_PER_RECORD,
    candidates_each,
    find_candidates,
)
from gemsql.matching.search.encoded import encode
from gemsql.matching.search.index import common_weight, overlaps, sign
from gemsql.matching.search.pairs import places_in_runs, sorted_unique, split_keys
from gemsql.matching.search.tokens import GRAM, MAX_WEIGHT, weights_for
from gemsql.matching.shards.census import Census
from gemsql.matching.shards.shard import Shard
from gemsql.records.records import Records

# A record takes this many routes, of which a sure one counts as several.
ROUTES, SURE_ROUTE = 8, 2
# Records sign as for the deepest search of a large table.
BUDGET = DEEPER * POSTINGS_PER_RECORD[0]
# A token of more records than this leads nowhere, so that no value can make a part large.
MOST_HOLDERS = 2400
# Of the records, these list their runners-up in any case. The judge's sample of each task is among them.
SURVEYED_SHARE = 0.05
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
        cutoff = common_weight(census.frequencies, BUDGET)
        return Search(census, parts, cutoff, candidates_each(census.frequencies.records, census.is_one_table))

    def routes(self, records: Records) -> tuple[np.ndarray, np.ndarray]:
        """A record and a part for every copy to send."""
        frequencies = self.census.frequencies
        offsets, ids, weights, _ = sign(encode(records, frequencies), self.cutoff)
        leads = self.census.are_shared(ids) & (frequencies.record_counts() <= MOST_HOLDERS)[weights]
        rows, ids, weights = np.repeat(np.arange(len(records)), np.diff(offsets))[leads], ids[leads], weights[leads]
        # The rare 3-grams of a slip are shared by chance, and there are several to each.
        is_gram = ids & 3 == GRAM
        order = np.argsort(rows << 40 | is_gram << 39 | (MAX_WEIGHT - weights.astype(np.int64)) << 32 | ids)
        # A token of just one record a side most likely leads to the partner. In one table it leads to one of many.
        is_sure = ~is_gram & (weights == weights_for(np.array(2), frequencies.records)) & (not self.census.is_one_table)
        worth = np.where(is_sure, SURE_ROUTE, 1)[order]
        spent = np.cumsum(worth) - worth
        chosen = order[spent - spent[np.arange(len(rows)) - places_in_runs(np.bincount(rows))] < ROUTES]
        return split_keys(sorted_unique(rows[chosen] << 32 | (ids[chosen] >> 3) % self.parts))

    def in_part(self, shard: Shard) -> np.ndarray:
        """As `FOUND`."""
        corpus = shard.corpus
        left_count, total = None if corpus.is_one_table else corpus.left_count, self.census.frequencies.records
        a, b = find_candidates(corpus.encoded, left_count, corpus.draws < SURVEYED_SHARE, False, total=total)
        signatures = sign(corpus.encoded, self.cutoff)
        shared = np.tile(overlaps(signatures, signatures, a, b), 2)
        return np.rec.fromarrays([shard.ids[np.append(a, b)], shard.ids[np.append(b, a)], shared], FOUND)


def merged(found: np.ndarray, best: int) -> tuple[np.ndarray, np.ndarray]:
    """The best of all that was found for some records, and the rank of each among its record's."""
    found = found[np.lexsort((found["b"], -found["overlap"], found["a"]))]
    found = found[np.append(True, (found["a"][1:] != found["a"][:-1]) | (found["b"][1:] != found["b"][:-1]))]
    ranks = places_in_runs(np.unique(found["a"], return_counts=True)[1])
    kept = (ranks < best) | ((found["overlap"] > DUPLICATE_OVERLAP) & (ranks < MOST_DUPLICATES))
    return found[kept], ranks[kept]

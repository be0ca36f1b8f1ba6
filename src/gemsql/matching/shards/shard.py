"""Some records of large tables, as a corpus with the whole tables' frequencies."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.matching.scoring.screen import judge_candidates
from gemsql.matching.search.corpus import MOST_COPIES, Corpus
from gemsql.matching.search.encoded import encode
from gemsql.matching.search.pairs import pair_keys, sorted_unique, split_keys
from gemsql.matching.shards.cells import unpack
from gemsql.matching.shards.census import Census


class Shard:
    """From a table of (record, side, copies, cells). `ids` has each record's number in the whole tables."""

    def __init__(self, census: Census, table: pa.Table) -> None:
        records = unpack(table["cells"], len(census.layout.fields))
        sides, ranks = table["side"].to_numpy(), records.ranks()
        self._table, self.order = table, np.lexsort((ranks, sides))
        self.ids, left_count = self._column("record"), int(np.sum(sides == 0))
        rows = np.repeat(np.arange(len(records)), self._column("copies").clip(max=MOST_COPIES))
        record_of = (rows,) if census.is_one_table else (rows[rows < left_count], rows[rows >= left_count])
        encoded = encode(records.take(self.order), census.frequencies)
        self.corpus = Corpus(census.layout, encoded, record_of, left_count, ranks[self.order])

    def judged(self, exclusive: tuple[bool, bool] | None) -> tuple[np.ndarray, ...]:
        """Pairs of ids, their log-odds, and how many of their two records have all their candidates here.

        The columns `partners` and `is_own` say which those are. Without them, these records are the whole tables.
        """
        corpus, is_own = self.corpus, np.ones(len(self.ids), bool)
        if "partners" in self._table.column_names:
            partners, is_own = self._table["partners"].take(self.order).combine_chunks(), self._column("is_own")
            ends = pc.list_parent_indices(partners), pc.index_in(partners.flatten(), pa.array(self.ids))
            corpus = replace(corpus, is_own=is_own)
            vars(corpus)["candidates"] = split_keys(sorted_unique(pair_keys(*(np.array(e, np.int64) for e in ends))))
        a, b = corpus.candidates
        return self.ids[a], self.ids[b], judge_candidates(corpus, exclusive), is_own[a].astype(np.int32) + is_own[b]

    def _column(self, name: str) -> np.ndarray:
        return np.asarray(self._table[name].to_numpy()[self.order])

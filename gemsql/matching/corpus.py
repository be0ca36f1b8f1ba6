"""Whole tables, reduced to their distinct records in an order that the rows' order cannot change."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gemsql.matching.encoded import Encoded, encode
from gemsql.matching.index import Index, Pairs, Signatures, common_weight, sign
from gemsql.records.layout import Layout
from gemsql.records.leaves import Rows
from gemsql.records.table import Records

# Small tables are searched deeply. From about 100,000 records on, the effort per record is fixed.
TOTAL_POSTINGS = 4e7
POSTINGS_PER_RECORD = (300, 6000)
TOTAL_CANDIDATES = 400_000
CANDIDATES_PER_RECORD = (2, 12)
# One table's records can have many duplicates, and it takes a few strangers to tell where they end.
DEDUPE_CANDIDATES = (10, 20)
# A record whose best candidate is this much ahead, and wants it too, needs no search of its own.
CLEAR_LEAD = 2.0


@dataclass(frozen=True)
class Corpus:
    """Left records come first, then right ones. `record_of[side][row]` is a row's record, or -1 for a blank row."""

    layout: Layout
    encoded: Encoded
    record_of: tuple[np.ndarray, ...]
    left_count: int

    @property
    def is_one_table(self) -> bool:
        return len(self.record_of) == 1

    def __len__(self) -> int:
        return len(self.encoded)

    def side_range(self, side: int) -> tuple[int, int]:
        return (0, self.left_count) if side == 0 or self.is_one_table else (self.left_count, len(self))

    def pairs_of_rows(self, left_rows: np.ndarray, right_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        a, b = self.record_of[0][left_rows], self.record_of[-1][right_rows]
        return (np.minimum(a, b), np.maximum(a, b)) if self.is_one_table else (a, b)

    @cached_property
    def candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """Each record with its nearest few, as sorted pairs (a, b) with a < b."""
        budget = float(np.clip(TOTAL_POSTINGS / max(len(self), 1), *POSTINGS_PER_RECORD))
        limits = DEDUPE_CANDIDATES if self.is_one_table else CANDIDATES_PER_RECORD
        best = int(np.clip(TOTAL_CANDIDATES // max(len(self), 1), *limits))
        signatures = sign(self.encoded, common_weight(self.encoded.frequencies, budget))
        found = self._search(signatures, 0, np.arange(self.left_count), best + self.is_one_table, budget)
        keys = [pair_keys(found.left, found.right)[found.left != found.right]]
        if not self.is_one_table:
            rows = np.arange(self.left_count, len(self))
            if best == CANDIDATES_PER_RECORD[0]:
                rows = np.setdiff1d(rows, _clear_winners(found, len(self)), assume_unique=True)
            back = self._search(signatures, 1, rows, best, budget)
            keys.append(pair_keys(back.left, back.right))
        return split_keys(sorted_unique(np.concatenate(keys)))

    def neighbourhoods(self, size: int, including: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """A mask of about `size` records, and the places of the candidates that it takes to know their rivals."""
        a, b = self.candidates
        focus = np.random.default_rng(0).random(len(self)) < size / max(len(self), 1)
        if including is not None:
            focus[including] = True
        near = focus.copy()
        near[a[focus[b]]] = near[b[focus[a]]] = True
        sample = np.flatnonzero(near[a] | near[b])
        return (np.ones(len(self), bool), np.arange(len(a))) if 2 * len(sample) > len(a) else (focus, sample)

    def _search(self, signatures: Signatures, side: int, rows: np.ndarray, best: int, budget: float) -> Pairs:
        start, stop = self.side_range(1 - side)
        found = Index(signatures.rows(start, stop)).search(signatures, rows, best=best, longest=int(8 * budget))
        return found._replace(right=found.right + start)


def build_corpus(layout: Layout, tables: Sequence[Rows]) -> Corpus:
    parts: list[Records] = []
    record_of = []
    for side, rows in enumerate(tables):
        records, numbers = distinct_records(layout.records(side, rows))
        record_of.append(np.where(numbers < 0, -1, numbers + sum(map(len, parts))))
        parts.append(records)
    return Corpus(layout, encode(Records.concatenate(parts)), tuple(record_of), len(parts[0]))


def distinct_records(records: Records) -> tuple[Records, np.ndarray]:
    """The distinct records by `ranks`, and each row's place among them: -1 for a row with no content."""
    ranks = records.ranks()
    filled = np.flatnonzero(records.sizes())
    order = filled[np.argsort(ranks[filled])]
    is_first = np.ones(len(order), bool)
    is_first[1:] = ranks[order[1:]] != ranks[order[:-1]]
    numbers = np.full(len(records), -1)
    numbers[order] = np.cumsum(is_first) - 1
    return records.take(order[is_first]), numbers


def pair_keys(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray(np.minimum(a, b) << 32 | np.maximum(a, b))


def split_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return keys >> 32, keys & 0xFFFFFFFF


def sorted_unique(values: np.ndarray) -> np.ndarray:
    """`np.unique` hashes first, which is ten times slower on integers."""
    values = np.sort(values)
    return values[np.append(True, values[1:] != values[:-1])[: len(values)]]


def _clear_winners(found: Pairs, records: int) -> np.ndarray:
    is_first = np.append(True, found.left[1:] != found.left[:-1])[: len(found.left)]
    runner_up = np.zeros(records)
    np.maximum.at(runner_up, found.left[~is_first], found.overlap[~is_first])
    return found.right[is_first & (found.overlap > np.maximum(CLEAR_LEAD * runner_up[found.left], 0.3))]

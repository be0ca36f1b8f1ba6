"""Whole tables, reduced to their distinct records in an order that the rows' order cannot change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gemsql.matching.search.candidates import LARGE, find_candidates
from gemsql.matching.search.encoded import Encoded, encode, encode_table
from gemsql.records.fields import FieldLayout
from gemsql.records.leaves import Rows
from gemsql.records.records import Records
from gemsql.runtime.spill import parked

SURVEYED_RECORDS = 12_000
ROWS_AT_ONCE = 16_384
# The judge tells no larger numbers of copies apart.
MOST_COPIES = 8


@dataclass(frozen=True)
class Corpus:
    """Left records come first, then right ones. `record_of[side][row]` is a row's record, or -1 for a blank row."""

    layout: FieldLayout
    encoded: Encoded
    record_of: tuple[np.ndarray, ...]
    left_count: int
    ranks: np.ndarray
    is_deep: bool = False
    # A number that each record shares with all its candidates, and the fewest that it is searched for.
    blocks: np.ndarray | None = None
    least_candidates: int = 0
    # In one part of larger tables, the records whose candidates are all here.
    is_own: np.ndarray | bool = True

    @property
    def is_one_table(self) -> bool:
        return len(self.record_of) == 1

    def __len__(self) -> int:
        return len(self.encoded)

    def deepened(self) -> Corpus:
        """With more candidates for each record, for a model that has labels."""
        return replace(self, is_deep=True)

    def among(self, places: np.ndarray) -> Corpus:
        """With only some of its candidates."""
        return self.having(*(ends[places] for ends in self.candidates))

    def having(self, a: np.ndarray, b: np.ndarray) -> Corpus:
        """With these as its candidates."""
        other = replace(self)
        vars(other)["candidates"] = a, b
        return other

    def around(self, places: np.ndarray) -> Corpus:
        """Only the records of some of its candidates, with those as its own."""
        records, ends = np.unique([own[places] for own in self.candidates], return_inverse=True)
        return self.only(records).having(*ends.reshape(2, -1))

    def only(self, records: np.ndarray) -> Corpus:
        """Some records, in ascending order, with as many rows as they had and the whole tables' frequencies."""
        left_count = int(np.searchsorted(records, self.left_count))
        rows = np.repeat(np.arange(len(records)), self.copies[records].clip(max=MOST_COPIES))
        record_of = np.split(rows, [] if self.is_one_table else [np.searchsorted(rows, left_count)])
        own = Records.in_parts(lambda part: self.encoded.records.take(records[part]).compact(), len(records), 4096)
        encoded = encode(own, self.encoded.frequencies)
        return Corpus(self.layout, encoded, tuple(record_of), left_count, self.ranks[records])

    @cached_property
    def copies(self) -> np.ndarray:
        """How many rows each record stands for."""
        return parked(np.bincount(np.concatenate(self.record_of) + 1, minlength=len(self) + 1)[1:])

    def side_range(self, side: int) -> tuple[int, int]:
        return (0, self.left_count) if side == 0 or self.is_one_table else (self.left_count, len(self))

    def pairs_of_rows(self, left_rows: np.ndarray, right_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        a, b = self.record_of[0][left_rows], self.record_of[-1][right_rows]
        return (np.minimum(a, b), np.maximum(a, b)) if self.is_one_table else (a, b)

    @cached_property
    def candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """Each record with its nearest few, as sorted pairs (a, b) with a < b."""
        left_count = None if self.is_one_table else self.left_count
        return find_candidates(
            self.encoded, left_count, self.surveyed, self.is_deep, self.blocks, self.least_candidates
        )

    @cached_property
    def surveyed(self) -> np.ndarray:
        """The records whose runners-up are listed even when their best candidate is beyond doubt."""
        return self._sample(SURVEYED_RECORDS) | (len(self) <= LARGE)

    def _sample(self, size: int) -> np.ndarray:
        """A smaller sample is part of a larger one."""
        return np.asarray(self.draws < size / max(len(self), 1))

    @cached_property
    def draws(self) -> np.ndarray:
        """A number from 0 to 1 that each record draws by its content, so that a new row leaves samples as they are."""
        return parked((self.ranks & np.uint64(2**32 - 1)) / 2**32)

    def neighbourhoods(self, size: int, including: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """A mask of about `size` records, and the places of the candidates that it takes to know their rivals."""
        a, b = self.candidates
        focus = self._sample(size)
        if including is not None:
            focus[including] = True
        near = focus.copy()
        near[a[focus[b]]] = near[b[focus[a]]] = True
        sample = np.flatnonzero(near[a] | near[b])
        return (np.ones(len(self), bool), np.arange(len(a))) if 2 * len(sample) > len(a) else (focus, sample)


def build_corpus(layout: FieldLayout, tables: Sequence[Rows]) -> Corpus:
    sides = [_read(layout, side, rows) for side, rows in enumerate(tables)]
    firsts, places, ranks = zip(*map(_distinct, sides), strict=True)
    left_count = len(firsts[0])

    def in_order(part: slice) -> Records:
        spans = part, slice(max(part.start - left_count, 0), max(part.stop - left_count, 0))
        return Records.concatenate(
            [own.take(rows[span]).compact() for own, rows, span in zip(sides, firsts, spans, strict=False)]
        )

    records = Records.in_parts(in_order, sum(map(len, firsts)), ROWS_AT_ONCE)
    sides.clear()
    record_of = tuple(parked(np.where(own < 0, -1, own + side * left_count)) for side, own in enumerate(places))
    return Corpus(layout, encode_table(records), record_of, left_count, parked(np.concatenate(ranks)))


def _read(layout: FieldLayout, side: int, rows: Rows) -> Records:
    return Records.in_parts(lambda part: layout.records(side, rows.run(part)), rows.count, ROWS_AT_ONCE)


def _distinct(records: Records) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A row for each distinct record, by rank; each row's place among them (-1 if it is blank); and the ranks."""
    ranks = records.ranks()
    filled = np.flatnonzero(records.sizes())
    order = filled[np.argsort(ranks[filled])]
    is_first = np.ones(len(order), bool)
    is_first[1:] = ranks[order[1:]] != ranks[order[:-1]]
    numbers = np.full(len(records), -1)
    numbers[order] = np.cumsum(is_first) - 1
    return order[is_first], numbers, ranks[order[is_first]]

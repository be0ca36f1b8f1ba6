"""Indexes the plain join from inside its ON clause.

DuckDB evaluates each side of a comparison once per row, not once per pair. So each row gets a box, such that the
boxes of any two matching rows overlap and few others do, and the join compares boxes before it asks about a pair.

A new row is scored against the other side's rows seen so far, and its box covers the point of each one it matches.
That holds in whatever order rows arrive.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from gemsql.errors import GemsqlError
from gemsql.matching.scoring.cascade import Cascade, Prepared
from gemsql.matching.search.index import Index
from gemsql.records.records import Records
from gemsql.runtime.kernels import in_chunks, kernel

# udfs/gem_match.sql compares this many.
DIMENSIONS = 6
# Rows are searched for this many at a time, a few of them first, so that a flood is refused before it fills memory.
ROWS_AT_ONCE, PROBE_STEP = 256, 16
FREE_CANDIDATES, MAX_CANDIDATES_PER_ROW = 20_000_000, 2_000
NEIGHBOUR_POSTINGS = 300


@dataclass
class _Segment:
    first: int
    prepared: Prepared
    index: Index


@dataclass
class _Side:
    """`boxes[n]` is the low corner, the high corner and the point of the record numbered `n`.

    `numbers` finds a record by a row's key, and `by_rank` by its content: rows that read alike are scored once.
    """

    numbers: dict[bytes, int] = field(default_factory=dict)
    by_rank: dict[int, int] = field(default_factory=dict)
    segments: list[_Segment] = field(default_factory=list)
    boxes: np.ndarray = field(default_factory=lambda: np.empty((0, 3, DIMENSIONS)))

    def find(self, keys: list[bytes]) -> np.ndarray:
        return np.fromiter(map(self.numbers.get, keys, [-1] * len(keys), strict=True), np.int64, len(keys))

    def add(self, prepared: Prepared) -> None:
        """Segments merge as they double, so each row is indexed a logarithmic number of times."""
        parts, first = [prepared], len(self.by_rank)
        self.by_rank.update(zip(prepared.ranks.tolist(), range(first, first + len(prepared)), strict=True))
        while self.segments and len(self.segments[-1].prepared) <= 2 * sum(map(len, parts)):
            last = self.segments.pop()
            parts, first = [last.prepared, *parts], last.first
        merged = Prepared.concatenate(parts)
        self.segments.append(_Segment(first, merged, Index(merged.signatures)))
        if len(self.boxes) < first + len(merged):
            self.boxes = np.resize(self.boxes, (2 * (first + len(merged)), 3, DIMENSIONS))


class BoxJoin:
    """The state of one gem_match in one query. Side 0 is the model's left; a key identifies a row's content."""

    def __init__(self, cascade: Cascade, threshold: float) -> None:
        self._cascade, self._threshold = cascade, threshold
        self._sides = _Side(), _Side()
        self._matches: set[int] = set()
        self._lock = threading.Lock()
        # Without a gate nothing can be indexed.
        self._is_indexing = cascade.gate.floor > 0

    def corners(self, side: int, keys: list[bytes], read: Callable[[np.ndarray], Records]) -> np.ndarray:
        """The low and high corner of each row's box. `read(positions)` gives the records of rows that are new."""
        own = self._sides[side]
        with self._lock:
            numbers = own.find(keys)
            if self._is_indexing and (numbers < 0).any():
                new = {keys[position]: position for position in np.flatnonzero(numbers < 0).tolist()}
                records = read(np.array(list(new.values())))
                ranks = records.ranks().tolist()
                if unseen := {rank: place for place, rank in enumerate(ranks) if rank not in own.by_rank}:
                    self._add(side, self._cascade.prepare(records.take(np.array(list(unseen.values())))))
                # Only after its matches may `recall` find a row.
                own.numbers.update(zip(new, map(own.by_rank.__getitem__, ranks), strict=True))
                numbers = own.find(keys)
            corners = np.empty((len(keys), 2, DIMENSIONS))
            corners[:, 0], corners[:, 1] = -np.inf, np.inf
            corners[numbers >= 0] = own.boxes[numbers[numbers >= 0], :2]
        # DuckDB compares integers faster, and rounding keeps every overlap.
        return np.rint(np.clip(corners, -1, 1) * 2**30).astype(np.int32)

    def recall(self, left_key: bytes, right_key: bytes) -> bool | None:
        """Whether the pair matches, or None if either row has no box. It takes no lock: see `corners`."""
        a, b = self._sides[0].numbers.get(left_key), self._sides[1].numbers.get(right_key)
        return None if a is None or b is None else a << 32 | b in self._matches

    def stop_indexing(self) -> None:
        """For rows that come already paired. From now on a new row gets the widest box, which is always right."""
        self._is_indexing = False

    def _add(self, side: int, new: Prepared) -> None:
        own, other = self._sides[side], self._sides[1 - side]
        first = len(own.by_rank)
        rows, partners = self._matches_of(side, new)
        own.add(new)
        left, right = (partners, rows + first) if side else (rows + first, partners)
        self._matches.update((left << 32 | right).tolist())

        unmatched = np.setdiff1d(np.arange(len(new)), rows)
        neighbours, overlap = self._earlier_neighbours(own, new, first, unmatched)
        noise = np.random.default_rng([side, first]).random((len(unmatched), DIMENSIONS)) - 0.5
        boxes = own.boxes[first : first + len(new)]
        boxes[:, 0], boxes[:, 1] = np.inf, -np.inf
        points = other.boxes[partners, 2]
        np.minimum.at(boxes[:, 0], rows, points)
        np.maximum.at(boxes[:, 1], rows, points)
        boxes[rows, 2] = points
        _scatter(own.boxes, unmatched + first, neighbours, overlap, noise)

    def _matches_of(self, side: int, new: Prepared) -> tuple[np.ndarray, np.ndarray]:
        def chunk(part: slice) -> np.ndarray:
            found, searched = [np.empty((2, 0), np.int64)], np.arange(part.start, part.stop)
            for segment in self._sides[1 - side].segments:
                for asked in (searched[::PROBE_STEP], searched):
                    rows, others, _ = segment.index.search(new.signatures, asked, self._cascade.gate.floor)
                    self._check_candidates(new, rows, len(searched))
                pairs = (segment.prepared, new, others, rows) if side else (new, segment.prepared, rows, others)
                matched = self._cascade.score_passed(*pairs)[0] >= self._threshold
                found.append(np.stack([rows[matched], others[matched] + segment.first]))
            return np.concatenate(found, axis=1)

        rows, partners = np.concatenate(in_chunks(chunk, len(new), ROWS_AT_ONCE), axis=1)
        return rows, partners

    def _check_candidates(self, new: Prepared, rows: np.ndarray, searched: int) -> None:
        seen = sum(len(side.by_rank) for side in self._sides)
        if len(rows) > MAX_CANDIDATES_PER_ROW * searched and len(rows) / searched * seen > FREE_CANDIDATES:
            counts = np.bincount(rows)
            values = "; ".join(new.encoded.records.preview(row) for row in np.argsort(-counts)[:3] if counts[row])
            raise GemsqlError(
                f"This join has {len(rows) // searched:,} or more candidates for each row; the limit is "
                f"{MAX_CANDIDATES_PER_ROW:,}. Rows such as these resemble too many others: {values}. Filter them out, "
                "train on these tables so that the model knows their common values, or use gem_join."
            )

    @staticmethod
    def _earlier_neighbours(own: _Side, new: Prepared, first: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        neighbours, overlap = np.full(len(new), -1), np.zeros(len(new))
        for segment in own.segments:
            found = segment.index.search(new.signatures, rows, best=8, longest=NEIGHBOUR_POSTINGS)
            better = np.flatnonzero(
                (found.right + segment.first < found.left + first) & (found.overlap > overlap[found.left])
            )
            better = better[np.unique(found.left[better], return_index=True)[1]]
            neighbours[found.left[better]], overlap[found.left[better]] = (
                found.right[better] + segment.first,
                found.overlap[better],
            )
        return neighbours[rows], overlap[rows]


@kernel
def _scatter(
    boxes: np.ndarray, rows: np.ndarray, neighbours: np.ndarray, overlap: np.ndarray, noise: np.ndarray
) -> None:
    """Puts each unmatched row the nearer to its neighbour the more alike they are.

    A later row that matches a whole cluster of duplicates then still gets a small box.
    """
    for place in range(len(rows)):
        for dimension in range(DIMENSIONS):
            point = noise[place, dimension]
            if neighbours[place] >= 0 and overlap[place] > 0.15:
                point = boxes[neighbours[place], 2, dimension] + point * 10 ** (-8 * overlap[place])
            boxes[rows[place], :, dimension] = point

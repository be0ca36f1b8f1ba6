"""Finds the records that share rare tokens, without looking at every pair."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gemsql.matching.search.encoded import RECORDS_AT_ONCE, Encoded, are_vague
from gemsql.matching.search.tokens import (
    MAX_WEIGHT,
    REPEAT,
    Frequencies,
    concatenate_offsets,
    find_slot,
    shift_for,
    table_size,
)
from gemsql.runtime.kernels import gathered, in_chunks, kernel
from gemsql.runtime.spill import let_go, parked

# Keeps a sum of squared weights inside 32 bits.
MAX_SIGNATURES = 8192
# A record made of common tokens still signs with its rarest, until they are in this many records in all.
OWN_BUDGET = 600


class Signatures(NamedTuple):
    """Each record's rare tokens. `norms` is the length of its weight vector, and at least 1."""

    offsets: np.ndarray
    ids: np.ndarray
    weights: np.ndarray
    norms: np.ndarray


class Pairs(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    overlap: np.ndarray


def common_weight(frequencies: Frequencies, postings_per_record: float) -> int:
    """The lowest weight at which searching with every token that heavy stays within the budget."""
    work = _histogram(frequencies.weights) * frequencies.record_counts() ** 2 / 2
    work[frequencies.weights.max()] = 0  # Empty buckets, and tokens that hardly any record has.
    affordable = np.cumsum(work[::-1])[::-1] <= postings_per_record * frequencies.records
    return int(np.argmax(affordable))


def sign(encoded: Encoded, cutoff: int, wanted: np.ndarray | bool = True) -> Signatures:
    """The tokens that weigh `cutoff` or more. A record that is vague, or not `wanted`, gets none."""
    counts, wanted = encoded.frequencies.record_counts(), np.broadcast_to(wanted, len(encoded))

    def chunk(rows: slice) -> tuple[np.ndarray, ...]:
        own, offsets = encoded.holding_run(rows)
        signed = wanted[rows] & ~are_vague(own, offsets)
        kept, *others = _sign(offsets, own.tokens.ids, own.tokens.tags, own.weights, signed, counts, cutoff)
        return np.diff(kept), *others

    sizes, ids, weights, norms = gathered(chunk, len(encoded), RECORDS_AT_ONCE)
    return Signatures(parked(np.append(0, np.cumsum(sizes))), ids, weights, norms)


def concatenate_signatures(parts: Sequence[Signatures]) -> Signatures:
    _, *columns = zip(*parts, strict=True)
    return Signatures(concatenate_offsets([part.offsets for part in parts]), *map(np.concatenate, columns))


def overlaps(a: Signatures, b: Signatures, rows_a: np.ndarray, rows_b: np.ndarray) -> np.ndarray:
    """The cosine of each pair's signatures: exactly the number that `Index.search` compares."""
    return np.concatenate(in_chunks(lambda s: _overlaps(*a, *b, rows_a[s], rows_b[s]), len(rows_a), 16_384))


class Index:
    def __init__(self, signatures: Signatures, members: np.ndarray | None = None) -> None:
        """With `members`, only those records are indexed, and a search gives places in that array."""
        members = np.arange(len(signatures.norms)) if members is None else members
        self.norms = signatures.norms[members]
        size = int(np.diff(signatures.offsets)[members].sum())
        buckets = 1 << max(int(np.clip(size.bit_length() - 1, 4, 22)), size.bit_length() - 3)
        self._shift = shift_for(buckets)
        self._starts, self._postings = _invert(signatures.offsets, signatures.ids, members, buckets, self._shift)
        let_go()

    def search(
        self,
        queries: Signatures,
        rows: np.ndarray,
        floor: float = 0.0,
        best: int = 0,
        longest: int = 2**62,
        lightest: int = 0,
    ) -> Pairs:
        """For each of `rows`, every record whose overlap reaches `floor`, or only the `best` few, best first.

        Tokens in more than `longest` records, or under the weight `lightest`, are passed over. Without those limits
        the answer is exact. Of two that overlap alike, the earlier record goes first.
        """

        def chunk(part: slice) -> tuple[np.ndarray, ...]:
            index = self._starts, self._postings, self._shift, self.norms
            return tuple(_search(*queries, rows[part], *index, float(floor), best, longest, lightest))

        return Pairs(*gathered(chunk, len(rows), 1024))


@kernel
def _histogram(weights: np.ndarray) -> np.ndarray:
    """Most weights are the heaviest. Spreading the counts keeps each from waiting for the one before."""
    counts = np.zeros((8, MAX_WEIGHT + 1), np.int64)
    for bucket in range(len(weights)):
        counts[bucket & 7, weights[bucket]] += 1
    return counts.sum(axis=0)


@kernel
def _sign(
    offsets: np.ndarray, ids: np.ndarray, tags: np.ndarray, weights: np.ndarray, signed: np.ndarray,
    counts: np.ndarray, cutoff: int,
) -> tuple[np.ndarray, ...]:  # fmt: skip
    records, room = len(offsets) - 1, offsets[-1] - offsets[0]
    kept_offsets, norms = np.zeros(records + 1, np.int64), np.empty(records, np.float64)
    kept_ids, kept_weights = np.empty(room + 1, np.uint32), np.empty(room + 1, np.uint8)
    histogram, count = np.empty(MAX_WEIGHT + 1, np.int32), 0
    for row in range(records):
        kept_offsets[row + 1], norms[row] = count, 1
        if not signed[row]:
            continue
        histogram[:] = 0
        for token in range(offsets[row], offsets[row + 1]):
            histogram[weights[token]] += tags[token] < REPEAT
        lightest, taken, spent = MAX_WEIGHT + 1, 0, 0.0
        for weight in range(MAX_WEIGHT, 0, -1):
            if histogram[weight]:
                spent += histogram[weight] * counts[weight]
                if taken >= MAX_SIGNATURES or (taken > 0 and weight < cutoff and spent > OWN_BUDGET):
                    break
                lightest, taken = weight, taken + histogram[weight]
        squares, limit = 1, count + MAX_SIGNATURES
        for token in range(offsets[row], offsets[row + 1]):
            own: Any = np.int64(weights[token])
            keep = (own >= lightest) & (tags[token] < REPEAT) & (count < limit)
            kept_ids[count], kept_weights[count] = ids[token], own
            squares += keep * own * own
            count += keep
        kept_offsets[row + 1], norms[row] = count, np.sqrt(squares)
    return kept_offsets, kept_ids[:count].copy(), kept_weights[:count].copy(), norms


@kernel
def _overlaps(
    offsets_a: np.ndarray, ids_a: np.ndarray, _weights_a: np.ndarray, norms_a: np.ndarray,
    offsets_b: np.ndarray, ids_b: np.ndarray, weights_b: np.ndarray, norms_b: np.ndarray,
    rows_a: np.ndarray, rows_b: np.ndarray,
) -> np.ndarray:  # fmt: skip
    result = np.empty(len(rows_a), np.float64)
    keys, size = np.empty(table_size(MAX_SIGNATURES), np.uint32), 0
    for pair in range(len(rows_a)):
        a, b = rows_a[pair], rows_b[pair]
        if pair == 0 or a != rows_a[pair - 1]:
            size = table_size(offsets_a[a + 1] - offsets_a[a])
            keys[:size] = 0
            for token in range(offsets_a[a], offsets_a[a + 1]):
                keys[find_slot(keys, size, ids_a[token])] = ids_a[token]
        shared: Any = 0
        for token in range(offsets_b[b], offsets_b[b + 1]):
            if keys[find_slot(keys, size, ids_b[token])] != 0:
                shared += np.int64(weights_b[token]) ** 2
        result[pair] = shared / (norms_a[a] * norms_b[b])
    return result


@kernel
def _invert(
    offsets: np.ndarray, ids: np.ndarray, members: np.ndarray, buckets: int, shift: int
) -> tuple[np.ndarray, ...]:
    starts = np.zeros(buckets + 2, np.uint32)
    for row in members:
        for token in range(offsets[row], offsets[row + 1]):
            starts[(ids[token] >> shift) + 2] += 1
    for bucket in range(buckets):
        starts[bucket + 2] += starts[bucket + 1]
    postings = np.empty((starts[-1], 2), np.uint32)
    for place, row in enumerate(members):
        for token in range(offsets[row], offsets[row + 1]):
            cursor = (ids[token] >> shift) + 1
            postings[starts[cursor], 0], postings[starts[cursor], 1] = ids[token], place
            starts[cursor] += 1
    return starts, postings


@kernel
def _search(
    offsets: np.ndarray, ids: np.ndarray, weights: np.ndarray, query_norms: np.ndarray, rows: np.ndarray,
    starts: np.ndarray, postings: np.ndarray, shift: int, norms: np.ndarray, floor: float, best: int, longest: int,
    lightest: int,
) -> tuple[np.ndarray, ...]:  # fmt: skip
    shared, touched = np.zeros(len(norms), np.int32), np.empty(len(norms) + 2, np.uint32)
    room, count = len(rows) * max(best, 4) + 1, 0
    left, right, overlap = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.float64)
    for row in rows:
        met = 0
        # All of a row's lists are located before any is read, so that their cache misses overlap.
        for token in range(offsets[row], offsets[row + 1]):
            first, last = starts[ids[token] >> shift], starts[(ids[token] >> shift) + 1]
            touched[-1] += postings[first, 1] if last > first else 0
        for token in range(offsets[row], offsets[row + 1]):
            first, last = starts[ids[token] >> shift], starts[(ids[token] >> shift) + 1]
            if last - first > longest or weights[token] < lightest:
                continue
            wanted, square = ids[token], np.int32(weights[token]) * np.int32(weights[token])
            for posting in range(first, last):
                if postings[posting, 0] == wanted:
                    other = postings[posting, 1]
                    touched[met] = other
                    met += shared[other] == 0
                    shared[other] += square
        if best == 0 and count + met > len(left):
            room = 2 * (count + met)
            left, right, overlap = _grown(left, room), _grown(right, room), _grown(overlap, room)
        first, lowest = count, floor
        for other in touched[:met]:
            total = np.float64(shared[other])
            shared[other] = 0
            # Most are out before a division. The margin keeps rounding from ruling a tie out.
            if total < 0.999 * lowest * query_norms[row] * norms[other]:
                continue
            cosine = total / (query_norms[row] * norms[other])
            if cosine < lowest:
                continue
            place = count
            while best and place > first and (overlap[place - 1], np.int64(other)) < (cosine, right[place - 1]):
                right[place], overlap[place] = right[place - 1], overlap[place - 1]
                place -= 1
            left[count], right[place], overlap[place] = row, other, cosine
            count += best == 0 or count - first < best
            if best and count - first == best:
                lowest = overlap[count - 1]
    return left[:count].copy(), right[:count].copy(), overlap[:count].copy()


@kernel
def _grown(values: np.ndarray, size: int) -> np.ndarray:
    larger = np.empty(size, values.dtype)
    for position in range(len(values)):
        larger[position] = values[position]
    return larger

"""Rows that were indexed together: their cells, and for each rare token the rows that hold it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gemsql.matching.search.encoded import Encoded
from gemsql.matching.search.tokens import REPEAT, WEIGHT_STEPS, Frequencies, find_slot, table_size
from gemsql.records.records import Records
from gemsql.runtime.kernels import in_chunks, kernel

# A token in more records than this is not listed, which bounds both a lookup's work and the index's size.
COMMON_RECORDS = 600
# Added rows and copies can make a list longer than that. It is read this far.
LONGEST_LIST = 5000


class Segment(NamedTuple):
    """Token `tokens[i]` is in the rows `rows[firsts[i]:firsts[i + 1]]`. A row's cells follow each other in `text`."""

    text: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    tokens: np.ndarray
    firsts: np.ndarray
    rows: np.ndarray
    norms: np.ndarray

    def records(self, rows: np.ndarray) -> Records:
        lengths = self.lengths[rows].astype(np.int64)
        ends = self.starts[rows, None] + np.cumsum(lengths, axis=1)
        # Compiled loops do not check their indexes, so numbers from a file are checked here.
        if ends.max(initial=0) > len(self.text) or (ends - lengths).min(initial=0) < 0:
            raise ValueError("a cell is out of range")
        return Records(self.text, ends - lengths, ends).compact()


class Hits(NamedTuple):
    queries: np.ndarray
    rows: np.ndarray
    overlaps: np.ndarray


def build_segment(encoded: Encoded) -> Segment:
    records, tokens = encoded.records.compact(), encoded.tokens
    postings, norms = _postings(*tokens, encoded.weights, _lightest(encoded.frequencies))
    postings.sort()
    ids, rows = (postings >> np.uint64(32)).astype(np.uint32), postings.astype(np.uint32)
    firsts = np.flatnonzero(np.append(True, ids[1:] != ids[:-1])[: len(ids)])
    lengths = (records.ends - records.starts).astype(np.uint32)
    return Segment(records.text, records.starts[:, 0], lengths, ids[firsts], np.append(firsts, len(ids)), rows, norms)


def nearest(segment: Segment, removed: np.ndarray, queries: Encoded, count: int) -> Hits:
    """Each query's `count` rows that share the most with it. `removed` rows, in ascending order, are passed over."""
    offsets, ids, tags = queries.tokens
    # One type of array, whether it is new or mapped, and so one compiled loop.
    lists = [_read_only(array) for array in (segment.tokens, segment.firsts, segment.rows, segment.norms, removed)]

    def chunk(part: slice) -> Hits:
        own = offsets[part.start : part.stop + 1]
        rows, overlaps = _nearest(own, ids, tags, queries.weights, _lightest(queries.frequencies), *lists, count)
        found = np.nonzero(overlaps)
        return Hits(found[0] + part.start, rows[found], overlaps[found])

    return joined(in_chunks(chunk, len(queries), 256))


def joined(parts: Sequence[Hits]) -> Hits:
    return parts[0] if len(parts) == 1 else Hits(*map(np.concatenate, zip(*parts, strict=True)))


def _lightest(frequencies: Frequencies) -> int:
    return int(WEIGHT_STEPS * np.log((frequencies.records + 1) / COMMON_RECORDS))


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


@kernel
def _postings(
    offsets: np.ndarray, ids: np.ndarray, tags: np.ndarray, weights: np.ndarray, lightest: int
) -> tuple[np.ndarray, np.ndarray]:
    postings, norms, count = np.empty(np.sum(weights >= lightest), np.uint64), np.empty(len(offsets) - 1, np.float32), 0
    for row in range(len(norms)):
        squares: Any = 1
        for token in range(offsets[row], offsets[row + 1]):
            if weights[token] >= lightest and tags[token] < REPEAT:
                postings[count] = np.uint64(ids[token]) << np.uint64(32) | np.uint64(row)
                squares += np.int64(weights[token]) ** 2
                count += 1
        # Less than a cosine's square root: a record that says more than the query is hardly worse for it.
        norms[row] = squares**0.25
    return postings[:count], norms


@kernel
def _nearest(
    offsets: np.ndarray, ids: np.ndarray, tags: np.ndarray, weights: np.ndarray, lightest: int,
    tokens: np.ndarray, firsts: np.ndarray, rows: np.ndarray, norms: np.ndarray, removed: np.ndarray, count: int,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    found, overlaps = np.zeros((len(offsets) - 1, count), np.int64), np.zeros((len(offsets) - 1, count))
    for query in range(len(found)):
        lists, listed = np.zeros((offsets[query + 1] - offsets[query], 3), np.int64), 0
        for place, token in enumerate(range(offsets[query], offsets[query + 1])):
            if weights[token] >= lightest and tags[token] < REPEAT:
                at = np.searchsorted(tokens, ids[token])
                if at < min(len(tokens), len(firsts) - 1) and tokens[at] == ids[token]:
                    first = min(max(firsts[at], 0), len(rows))
                    lists[place, 0], lists[place, 2] = first, np.int64(weights[token]) ** 2
                    lists[place, 1] = max(min(firsts[at + 1], first + LONGEST_LIST, len(rows)), first)
                    listed += lists[place, 1] - first
        size = table_size(min(listed, len(norms)) // 2 + 1)
        # An odd multiplier scatters the rows over the table, and no two alike.
        keys, members, shared = np.zeros(size, np.uint32), np.empty(size, np.uint32), np.zeros(size, np.float32)
        for place in range(len(lists)):
            for row in rows[lists[place, 0] : lists[place, 1]]:
                if row < len(norms):
                    key = np.uint32((row + 1) * 0x9E3779B1)
                    slot = find_slot(keys, size, key)
                    keys[slot], members[slot] = key, row
                    shared[slot] += lists[place, 2]
        best, highest = found[query], overlaps[query]
        for slot in range(size):
            # A norm is at least 1, so most rows are out before theirs is fetched from far away.
            if shared[slot] <= highest[-1]:
                continue
            row, place = members[slot], count - 1
            overlap, at = shared[slot] / norms[row], np.searchsorted(removed, row)
            if overlap > highest[-1] and (at == len(removed) or removed[at] != row):
                while place > 0 and highest[place - 1] < overlap:
                    best[place], highest[place] = best[place - 1], highest[place - 1]
                    place -= 1
                best[place], highest[place] = row, overlap
    return found, overlaps

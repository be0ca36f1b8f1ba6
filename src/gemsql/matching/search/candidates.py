"""Each record's nearest few in whole tables, at a cost that grows linearly with their size."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gemsql.matching.search.encoded import Encoded
from gemsql.matching.search.index import Index, Pairs, Signatures, common_weight, sign
from gemsql.matching.search.pairs import pair_keys, sorted_unique, split_keys
from gemsql.runtime.kernels import gathered
from gemsql.runtime.spill import allowance, parked

# Small tables are searched deeply. As they grow, the effort per record falls to the lower of each pair of limits.
TOTAL_POSTINGS, POSTINGS_PER_RECORD = 4e7, (300, 6000)
TOTAL_CANDIDATES, CANDIDATES_PER_RECORD = 400_000, (2, 12)
# Labels can tell a far candidate from a stranger, where self-training cannot.
DEEP_CANDIDATES = (2, 32)
# One table's records can have many duplicates, and it takes a few strangers to tell where they end.
DEDUPE_CANDIDATES = (8, 20)
# Above this many records, those that a quick search settles are set aside, and the rest get a deeper one.
LARGE, QUICKER, DEEPER = 100_000, 0.4, 10
# A pair is settled when it overlaps by the first, and the runner-up by less than half as much, or else the second.
SETTLED_OVERLAP, SURELY_SETTLED = 0.3, 0.4
DUPLICATE_OVERLAP, MOST_DUPLICATES = 0.25, 8
# In one large table, a record keeps this many, itself among them, and beyond those the ones that overlap this much.
ALWAYS_KEPT, WEAK_OVERLAP = 3, 0.2
# Under a budget, an index takes this share of it, and the records are indexed a part at a time.
INDEX_SHARE, POSTING_BYTES = 0.25, 10
QUERIES_AT_ONCE = 1024


def find_candidates(
    encoded: Encoded,
    left_count: int | None,
    surveyed: np.ndarray,
    is_deep: bool,
    blocks: np.ndarray | None = None,
    least: int = 0,
    total: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Sorted pairs (a, b) with a < b. Without `left_count`, the records are those of one table.

    A pair lies in one of `blocks`. Each record gets `least` candidates, if that many share a rare token with it.
    `total` counts the records of the whole tables, where these are a part of them.
    """
    count, total = len(encoded), total or len(encoded)
    budget = float(np.clip(TOTAL_POSTINGS / max(total, 1), *POSTINGS_PER_RECORD))
    best = max(least, candidates_each(total, left_count is None, is_deep))
    has_two_searches = left_count is not None and total > LARGE and not least
    signatures = _sign(encoded, budget * (QUICKER if has_two_searches else 1), blocks)
    is_left = np.arange(count) < (count if left_count is None else left_count)
    counts = encoded.frequencies.record_counts() if total > LARGE and blocks is None else None
    if left_count is None:
        found = [nearest(signatures, is_left, is_left, best + 1, budget, counts, ~surveyed if total > LARGE else None)]
    elif not has_two_searches:
        found = [nearest(signatures, side, ~side, best, budget, counts) for side in (is_left, ~is_left)]
    else:
        first = nearest(signatures, is_left, ~is_left, best, QUICKER * budget, counts)
        settled, is_near = _settled(first, count)
        is_open = np.ones(count, bool)
        is_open[first.left[settled]] = is_open[first.right[settled]] = False
        asking = is_open | surveyed
        kept = is_near | asking[first.left] | surveyed[first.right]
        found = [Pairs(*(parked(column[kept]) for column in first))]
        found.append(nearest(signatures, asking & ~is_left, is_left, best, QUICKER * budget, counts))
        del first, signatures
        deep, sides = _sign(encoded, DEEPER * budget, blocks, asking), (is_left, ~is_left)
        found += [nearest(deep, asking & own, is_open & ~own, best, DEEPER * budget / 2, counts) for own in sides]
    a, b = map(parked, split_keys(sorted_unique(np.concatenate([_keys(own, blocks) for own in found]))))
    return a, b


def _keys(found: Pairs, blocks: np.ndarray | None) -> np.ndarray:
    def chunk(part: slice) -> list[np.ndarray]:
        a, b = found.left[part], found.right[part]
        return [pair_keys(a, b)[(a != b) & (blocks is None or blocks[a] == blocks[b])]]

    return gathered(chunk, len(found.left), 2**20)[0]


def candidates_each(count: int, is_one_table: bool, is_deep: bool = False) -> int:
    limits = DEDUPE_CANDIDATES if is_one_table else DEEP_CANDIDATES if is_deep else CANDIDATES_PER_RECORD
    return int(np.clip(TOTAL_CANDIDATES // max(count, 1), *limits))


def _sign(encoded: Encoded, budget: float, blocks: np.ndarray | None, wanted: np.ndarray | bool = True) -> Signatures:
    if blocks is None:
        return sign(encoded, common_weight(encoded.frequencies, budget), wanted)
    # A token meets only its own block's records, so commoner ones are affordable. Each block spells it differently.
    share = np.sum(np.bincount(blocks) ** 2.0) / max(len(blocks), 1) ** 2
    signatures = sign(encoded, common_weight(encoded.frequencies, budget / (share or 1)), wanted)
    salts = blocks.astype(np.uint32) * np.uint32(0x9E3779B1)
    return signatures._replace(ids=signatures.ids ^ np.repeat(salts, np.diff(signatures.offsets)))


def nearest(
    signatures: Signatures, queries: np.ndarray, among: np.ndarray, best: int, budget: float,
    counts: np.ndarray | None = None, floored: np.ndarray | None = None,
) -> Pairs:  # fmt: skip
    """Given `counts`, the records that hold a token of each weight, the answer can be found a part at a time.

    The records of `floored` keep only their first few, and those that overlap enough to be duplicates.
    """
    members, parts = np.flatnonzero(among), 1
    limits: dict[str, Any] = {"longest": int(8 * budget)}
    if counts is not None:
        limits = {"lightest": int(np.argmax(counts * len(members) <= 8 * budget * len(among)))}
        size = POSTING_BYTES * np.diff(signatures.offsets)[members].sum()
        parts = max(int(np.ceil(size / allowance(INDEX_SHARE))), 1)
    whole = Index(signatures, members) if parts == 1 else None

    def search(rows: np.ndarray, floor: float, best: int) -> Pairs:
        found = Pairs(rows[:0], rows[:0], np.empty(0))
        for block in np.array_split(members, parts):
            asked = partial((whole or Index(signatures, block)).search, signatures, floor=floor, best=best, **limits)
            found = _merged(found, asked, block, rows, best, floored)
            del asked
        return found

    found = search(np.flatnonzero(queries), 0.0, best)
    if best < MOST_DUPLICATES:
        # Where even the last of a record's few candidates is strong, it has duplicates that the list left out.
        strong = np.bincount(found.left[found.overlap > DUPLICATE_OVERLAP], minlength=len(queries))
        if len(crowded := np.flatnonzero(strong == best)):
            again, is_whole = search(crowded, DUPLICATE_OVERLAP, MOST_DUPLICATES), strong[found.left] < best
            found = Pairs(*(np.append(first[is_whole], more) for first, more in zip(found, again, strict=True)))
    return found


def _merged(
    before: Pairs, search: Callable[[np.ndarray], Pairs], block: np.ndarray, rows: np.ndarray,
    best: int, floored: np.ndarray | None,
) -> Pairs:  # fmt: skip
    """The best of `before`, which is from earlier records, and of those that `search` finds in `block`."""

    def chunk(part: slice) -> Pairs:
        found = search(own := rows[part])
        found = found._replace(right=block[found.right])
        if len(before.left):
            span = slice(*np.searchsorted(before.left, [own[0], own[-1] + 1]))
            found = Pairs(*(np.append(old[span], new) for old, new in zip(before, found, strict=True)))
            order = np.lexsort((-found.overlap, found.left))
            found = Pairs(*(column[order] for column in found))
        elif floored is None:
            return found
        places = np.arange(len(found.left)) - np.searchsorted(found.left, found.left)
        kept = places < best
        if floored is not None:
            kept &= ~floored[found.left] | (places < ALWAYS_KEPT) | (found.overlap > WEAK_OVERLAP)
        return Pairs(*(column[kept] for column in found))

    return Pairs(*gathered(chunk, len(rows), QUERIES_AT_ONCE))


def _settled(found: Pairs, records: int) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that no deeper search could better, and those that overlap half as much as their record's best."""
    is_first = np.diff(found.left, prepend=-1) != 0
    best, runner_up = np.zeros((2, records), np.float32)
    best[found.left[is_first]] = found.overlap[is_first]
    np.maximum.at(runner_up, found.left[~is_first], found.overlap[~is_first].astype(np.float32))
    needed = np.clip(2 * runner_up, SETTLED_OVERLAP, SURELY_SETTLED)[found.left]
    return is_first & (found.overlap > needed), 2 * found.overlap > best[found.left]

"""Each record's nearest few in whole tables, at a cost that grows linearly with their size."""

import numpy as np

from gemsql.matching.search.encoded import Encoded
from gemsql.matching.search.index import Index, Pairs, Signatures, common_weight, sign
from gemsql.matching.search.pairs import pair_keys, sorted_unique, split_keys

# Small tables are searched deeply. As they grow, the effort per record falls to the lower of each pair of limits.
TOTAL_POSTINGS, POSTINGS_PER_RECORD = 4e7, (300, 6000)
TOTAL_CANDIDATES, CANDIDATES_PER_RECORD = 400_000, (2, 12)
# Labels can tell a far candidate from a stranger, where self-training cannot.
DEEP_CANDIDATES = (2, 32)
# One table's records can have many duplicates, and it takes a few strangers to tell where they end.
DEDUPE_CANDIDATES = (8, 20)
# Above this many records, those that a quick search settles are set aside, and the rest get a deeper one.
LARGE, DEEPER = 100_000, 12
# A pair is settled when it overlaps this much, and the runner-up by less than half as much.
SETTLED_OVERLAP = 0.4
DUPLICATE_OVERLAP, MOST_DUPLICATES = 0.25, 8


def find_candidates(
    encoded: Encoded,
    left_count: int | None,
    surveyed: np.ndarray,
    is_deep: bool,
    blocks: np.ndarray | None = None,
    least: int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Sorted pairs (a, b) with a < b. Without `left_count`, the records are those of one table.

    A pair lies in one of `blocks`. Each record gets `least` candidates, if that many share a rare token with it.
    """
    count = len(encoded)
    budget = float(np.clip(TOTAL_POSTINGS / max(count, 1), *POSTINGS_PER_RECORD))
    best = max(least, candidates_each(count, left_count is None, is_deep))
    signatures = _sign(encoded, budget, blocks)
    is_left = np.arange(count) < (count if left_count is None else left_count)
    if left_count is None:
        found = [nearest(signatures, is_left, is_left, best + 1, budget)]
    elif count <= LARGE or least:
        found = [nearest(signatures, side, ~side, best, budget) for side in (is_left, ~is_left)]
    else:
        first = nearest(signatures, is_left, ~is_left, best, budget)
        settled = _settled(first, count)
        is_open = np.ones(count, bool)
        is_open[first.left[settled]] = is_open[first.right[settled]] = False
        asking = is_open | surveyed
        found = [Pairs(*(part[settled | asking[first.left] | surveyed[first.right]] for part in first))]
        found.append(nearest(signatures, asking & ~is_left, is_left, best, budget))
        deep = _sign(encoded, DEEPER * budget, blocks, asking)
        found += [
            nearest(deep, asking & side, is_open & ~side, best, DEEPER * budget / 2) for side in (is_left, ~is_left)
        ]
    a, b = split_keys(sorted_unique(np.concatenate([pair_keys(a, b)[a != b] for a, b, _ in found])))
    return (a, b) if blocks is None else (a[blocks[a] == blocks[b]], b[blocks[a] == blocks[b]])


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


def nearest(signatures: Signatures, queries: np.ndarray, among: np.ndarray, best: int, budget: float) -> Pairs:
    members = np.flatnonzero(among)
    index, rows, longest = Index(signatures, members), np.flatnonzero(queries), int(8 * budget)
    found = index.search(signatures, rows, best=best, longest=longest)
    if best < MOST_DUPLICATES:
        # Where even the last of a record's few candidates is strong, it has duplicates that the list left out.
        strong = np.bincount(found.left[found.overlap > DUPLICATE_OVERLAP], minlength=len(queries))
        again = index.search(signatures, np.flatnonzero(strong == best), DUPLICATE_OVERLAP, MOST_DUPLICATES, longest)
        is_whole = strong[found.left] < best
        found = Pairs(*(np.append(first[is_whole], more) for first, more in zip(found, again, strict=True)))
    return found._replace(right=members[found.right])


def _settled(found: Pairs, records: int) -> np.ndarray:
    is_first = np.diff(found.left, prepend=-1) != 0
    runner_up = np.zeros(records)
    np.maximum.at(runner_up, found.left[~is_first], found.overlap[~is_first])
    return np.asarray(is_first & (found.overlap > np.maximum(2 * runner_up[found.left], SETTLED_OVERLAP)))

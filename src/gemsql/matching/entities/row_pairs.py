"""A join's pairs of records as pairs of rows, of which one record can have many."""

from collections.abc import Callable

import numpy as np

from gemsql.errors import GemsqlError
from gemsql.matching.entities.resolution import Links
from gemsql.matching.search.pairs import places_in_runs
from gemsql.runtime.kernels import kernel

MAX_PAIRS, MAX_PAIRS_PER_ROW = 20_000_000, 20


def pair_rows(
    pairs: Links,
    starts: np.ndarray,
    copies: np.ndarray,
    exclusive: tuple[bool, bool],
    top: int | None,
    preview: Callable[[int], str],
) -> Links:
    """`pairs` come best first. Record `i` has the rows from `starts[i]` on, `copies[i]` of them."""
    if top:
        pairs = best_per_row(pairs, top)
        copies = copies.copy()
        copies[pairs.b] = copies[pairs.b].clip(max=top)
    total = int(copies.sum()) if any(exclusive) else _checked_total(pairs, copies, top, preview)
    left, right, pair = _pair_rows(pairs.a, pairs.b, starts, copies, *exclusive, total)
    return Links(left, right, pairs.scores[pair])


def best_per_row(pairs: Links, top: int) -> Links:
    """The first `top` pairs of each `a`."""
    pairs = pairs.take(np.argsort(pairs.a, kind="stable"))
    return pairs.take(places_in_runs(np.bincount(pairs.a)) < top)


def _checked_total(pairs: Links, copies: np.ndarray, top: int | None, preview: Callable[[int], str]) -> int:
    a, b, _ = pairs
    sizes = copies[a] * copies[b]
    if sizes.sum() > (limit := most_pairs(int(copies.sum()), top)):
        worst = sizes.argmax()
        raise too_many_pairs(sizes.sum(), limit, copies[a[worst]], copies[b[worst]], preview(a[worst]))
    return int(sizes.sum())


def most_pairs(rows: int, top: int | None = None) -> int:
    return max(MAX_PAIRS, max(MAX_PAIRS_PER_ROW, top or 0) * rows)


def too_many_pairs(total: int, limit: int, left_rows: int, right_rows: int, preview: str) -> GemsqlError:
    return GemsqlError(
        f"This join would return {total:,} pairs; the limit is {limit:,}. {left_rows:,} left rows "
        f"and {right_rows:,} right rows all hold {preview}. "
        "Filter those rows out, join DISTINCT rows, or set cardinality."
    )


@kernel
def _pair_rows(
    a: np.ndarray, b: np.ndarray, starts: np.ndarray, copies: np.ndarray, left_once: bool, right_once: bool, room: int
) -> tuple[np.ndarray, ...]:
    """Expands pairs of records, best first, into pairs of their rows, using a row once where that is asked."""
    left, right, pairs = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    used, count = np.zeros(len(copies), np.int64), 0
    for pair in range(len(a)):
        i, j = a[pair], b[pair]
        free_i, free_j = copies[i] - used[i], copies[j] - used[j]
        if left_once and right_once:
            taken = min(free_i, free_j)
        else:
            taken = free_i if left_once else free_j if right_once else free_i * free_j
        for n in range(taken):
            left[count] = starts[i] + (used[i] + n if left_once else 0 if right_once else n // free_j)
            right[count] = starts[j] + (used[j] + n if right_once else 0 if left_once else n % free_j)
            pairs[count] = pair
            count += 1
        used[i] += taken * left_once
        used[j] += taken * right_once
    return left[:count], right[:count], pairs[:count]

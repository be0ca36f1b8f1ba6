"""A pair of record numbers as one integer, for sorting and lookups."""

import numpy as np


def pair_keys(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray(np.minimum(a, b) << 32 | np.maximum(a, b))


def split_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return keys >> 32, keys & 0xFFFFFFFF


def sorted_unique(values: np.ndarray) -> np.ndarray:
    """`np.unique` hashes first, which is ten times slower on integers."""
    values = np.sort(values)
    return values[np.append(True, values[1:] != values[:-1])[: len(values)]]


def expand_pairs(
    a: np.ndarray, b: np.ndarray, record_of: np.ndarray, records: int, most: int = 2**31
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of records as pairs of the items that stand for them, and the pair that each came from.

    `record_of` has each item's record, in ascending order. Only a record's first `most` items are used.
    """
    counts = np.bincount(record_of, minlength=records)
    starts, counts = np.cumsum(counts) - counts, counts.clip(max=most)
    if counts.max(initial=0) <= 1:
        pair = np.flatnonzero(counts[a] & counts[b])
        return starts[a[pair]], starts[b[pair]], pair
    sizes = counts[a] * counts[b]
    pair = np.repeat(np.arange(len(a)), sizes)
    step_a, step_b = np.divmod(places_in_runs(sizes), counts[b[pair]])
    return starts[a[pair]] + step_a, starts[b[pair]] + step_b, pair


def places_in_runs(sizes: np.ndarray) -> np.ndarray:
    """0, 1, … within each of consecutive runs of these sizes."""
    return np.asarray(np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes))

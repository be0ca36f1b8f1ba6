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

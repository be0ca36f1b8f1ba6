"""Combining hashes, and counting equal ones."""

import numpy as np

from gemsql.enrichment.text.tokens import Array

_MIX = np.uint64(0xD6E8FEB86659FD93)


def mix(*parts: Array | int) -> Array:
    """One hash of several."""
    mixed = np.zeros(1, np.uint64)
    for part in parts:
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ np.asarray(part).astype(np.uint64)) * _MIX + np.uint64(1)
    return mixed


def occurrences(keys: Array) -> tuple[Array, Array]:
    """How many equal keys come before each, and how many there are in all."""
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.r_[True, keys[order][1:] != keys[order][:-1]])
    sizes = np.diff(np.r_[starts, len(keys)])
    before, total = np.empty((2, len(keys)), np.int64)
    before[order], total[order] = np.arange(len(keys)) - np.repeat(starts, sizes), np.repeat(sizes, sizes)
    return before, total

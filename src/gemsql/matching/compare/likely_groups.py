"""Records that are already believed to be one thing, and the words that each such group holds.

A word that a record lacks and the rest of its group has is no sign of another thing.
"""

from typing import NamedTuple

import numpy as np

from gemsql.matching.compare.words import Words
from gemsql.runtime.kernels import inlined, kernel


class LikelyGroups(NamedTuple):
    """`labels` and `sizes` are by record. `holders` counts a group's records that hold a word, at `holder_slot`."""

    labels: np.ndarray
    sizes: np.ndarray
    holders: np.ndarray


def find_groups(words: Words, a: np.ndarray, b: np.ndarray) -> LikelyGroups:
    labels = connect(a, b, len(words.offsets) - 1)
    sizes = np.bincount(labels)[labels]
    held = int(np.diff(words.offsets)[sizes > 1].sum())
    groups = LikelyGroups(labels, sizes, np.zeros(1 << max(held.bit_length() + 3, 20), np.uint16))
    _count_holders(words, groups)
    return groups


@kernel
def connect(a: np.ndarray, b: np.ndarray, records: int) -> np.ndarray:
    """For each record, the first one that a chain of pairs leads to."""
    labels = np.arange(records)
    for pair in range(len(a)):
        one, other = a[pair], b[pair]
        while labels[one] != labels[other]:
            one, other = (one, other) if labels[one] > labels[other] else (other, one)
            above, labels[one] = labels[one], labels[other]
            one = above
    for record in range(records):
        labels[record] = labels[labels[record]]
    return labels


@inlined
def holder_slot(holders: np.ndarray, group: int, word: int) -> int:
    key = (np.uint64(group) << np.uint64(32) | np.uint64(word)) * np.uint64(0x9E3779B97F4A7C15)
    return int(
        np.int64((key ^ key >> np.uint64(32)) * np.uint64(0x2545F4914F6CDD1D) >> np.uint64(24)) & (len(holders) - 1)
    )


@kernel
def _count_holders(words: Words, groups: LikelyGroups) -> None:
    last_in = np.full(len(words.counts), -1, np.int32)
    for record in np.flatnonzero(groups.sizes > 1):
        for word in words.ids[words.offsets[record] : words.offsets[record + 1]]:
            groups.holders[holder_slot(groups.holders, groups.labels[record], word)] += last_in[word] != record
            last_in[word] = record

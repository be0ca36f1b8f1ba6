"""Average-linkage clusters: two groups merge on their mean score, so one weak link cannot chain them."""

import numpy as np

from gemsql.matching.search.candidates import DEDUPE_CANDIDATES
from gemsql.matching.search.pairs import pair_keys, split_keys

# Pairs below this add next to nothing to a mean, and most candidates are below it.
NEGLIGIBLE = 0.01


def cluster(a: np.ndarray, b: np.ndarray, scores: np.ndarray, records: int, threshold: float) -> np.ndarray:
    """A cluster number for each record. Pairs that are not listed score 0."""
    kept = scores >= min(NEGLIGIBLE, threshold)
    a, b, totals, listed = a[kept], b[kept], scores[kept].astype(np.float64), np.ones(kept.sum())
    labels, sizes = np.arange(records), np.ones(records)
    while True:
        # A record lists only its nearest few, so between large groups most pairs are unlisted, not unlike.
        listable = np.minimum(sizes[a] * sizes[b], np.minimum(sizes[a], sizes[b]) * DEDUPE_CANDIDATES[0] * 0.6)
        means = totals / np.maximum(listable, listed)
        strong = np.flatnonzero(means >= threshold)
        if not len(strong):
            return labels
        # Every pair of groups that choose each other merges in the same round.
        strong = strong[np.argsort(means[strong].round(2), kind="stable")]
        choice = np.full(records, -1)
        for ends in (a, b):
            np.maximum.at(choice, ends[strong], np.arange(len(strong)))
        merging = strong[(choice[a[strong]] == np.arange(len(strong))) & (choice[b[strong]] == choice[a[strong]])]
        target = np.arange(records)
        target[b[merging]] = a[merging]
        sizes[a[merging]] += sizes[b[merging]]
        labels, a, b = target[labels], target[a], target[b]
        apart = a != b
        keys, group = np.unique(pair_keys(a[apart], b[apart]), return_inverse=True)
        a, b = split_keys(keys)
        totals, listed = (np.bincount(group, values[apart]).astype(np.float64) for values in (totals, listed))

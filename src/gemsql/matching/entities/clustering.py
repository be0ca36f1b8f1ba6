"""Average-linkage clusters: two merge on their mean score, so one weak link cannot chain them."""

import numpy as np

from gemsql.matching.entities.groups import Groups
from gemsql.matching.search.candidates import DEDUPE_CANDIDATES
from gemsql.matching.search.pairs import pair_keys, split_keys

# Of the mean score between two clusters, in which a weak or unlisted pair counts against them.
DEDUPE_THRESHOLD = 0.35
# Pairs below this add next to nothing to a mean, and most candidates are below it.
NEGLIGIBLE = 0.01


def cluster(
    a: np.ndarray,
    b: np.ndarray,
    scores: np.ndarray,
    count: int,
    threshold: float,
    ruled: tuple[Groups, np.ndarray] | None = None,
    start: np.ndarray | None = None,
    exact: bool = False,
) -> np.ndarray:
    """A cluster number for each of `count` records, going on from `start`. Pairs that are not listed score 0.

    `ruled` is groups of rows, and each record's row. They can refuse a merge, and they follow every other. They have
    no part in a mean: rows that a rule put together may be unlike, and would water each other's links down.
    With `exact`, the better of two close means goes first, which takes more rounds.
    """
    kept = scores >= min(NEGLIGIBLE, threshold)
    a, b, totals, listed = a[kept], b[kept], scores[kept].astype(np.float64), np.ones(kept.sum())
    groups, rows = ruled or (Groups(count), np.arange(count))
    labels = target = np.arange(count) if start is None else start
    sizes = np.bincount(target, minlength=count).astype(np.float64)
    while True:
        a, b = target[a], target[b]
        apart = a != b
        keys, pair = np.unique(pair_keys(a[apart], b[apart]), return_inverse=True)
        a, b = split_keys(keys)
        totals, listed = (np.bincount(pair, values[apart]).astype(np.float64) for values in (totals, listed))
        # A record lists only its nearest few, so between large clusters most pairs are unlisted, not unlike.
        listable = np.minimum(sizes[a] * sizes[b], np.minimum(sizes[a], sizes[b]) * DEDUPE_CANDIDATES[0] * 0.6)
        means = totals / np.maximum(listable, listed)
        strong = np.flatnonzero(means >= threshold)
        strong = strong[groups.allows(rows[a[strong]], rows[b[strong]], means[strong])]
        if not len(strong):
            return labels
        # Every pair of clusters that choose each other merges in the same round.
        strong = strong[np.argsort(means[strong].round(4 if exact else 2), kind="stable")]
        choice = np.full(count, -1)
        for ends in (a, b):
            np.maximum.at(choice, ends[strong], np.arange(len(strong)))
        merging = strong[(choice[a[strong]] == np.arange(len(strong))) & (choice[b[strong]] == choice[a[strong]])][::-1]
        merging = merging[groups.join(rows[a[merging]], rows[b[merging]], means[merging])]
        target = np.arange(count)
        target[b[merging]] = a[merging]
        sizes[a[merging]] += sizes[b[merging]]
        labels = target[labels]

"""Named features, their weighted sum, and the array steps that they are built from."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from gemsql.enrichment.text.tokens import Array

Features = dict[str, Array]
Weights = Mapping[str, tuple[float, float]]


def weigh(weights: Weights, features: Features, richness: float) -> Array:
    """`richness` goes from 0, for a table with a few known values in each column, to 1 for one with many."""
    # Features of the same shape are added first, so that few are broadcast.
    sums: dict[tuple[int, ...], Array] = {}
    for name, (with_few, with_many) in weights.items():
        weight = np.float32(with_few + richness * (with_many - with_few))
        term = weight * features[name].astype(np.float32, copy=False)
        sums[term.shape] = sums[term.shape] + term if term.shape in sums else term
    return np.asarray(sum(sums.values()))


def tall(values: Array) -> Array:
    return values[:, None]


def one_hot(positions: Array, width: int) -> sparse.csr_array:
    rows = len(positions)
    return sparse.csr_array((np.ones(rows, np.float32), positions, np.arange(rows + 1)), (rows, width))


def span_matrix(first: Array, last: Array, width: int) -> sparse.csr_array:
    """A row for each span, with ones at its tokens."""
    edges = np.r_[0, np.cumsum(last - first + 1)]
    tokens = np.arange(edges[-1]) + np.repeat(first - edges[:-1], last - first + 1)
    return sparse.csr_array((np.ones(len(tokens), np.float32), tokens, edges), (len(first), width))


def shares_around(groups: Array, kinds: Array, weight: Array) -> Array:
    """Log of each column's share among the other phrases of the group, against an even share."""
    votes = (kinds * weight).astype(np.float64)
    others = np.maximum((one_hot(groups, groups.max(initial=0) + 1).T @ votes)[groups] - votes, 0)
    return np.log((others * kinds.shape[1] + 1) / (others.sum(axis=1, keepdims=True) + 1))

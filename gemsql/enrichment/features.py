"""Named features, and their weighted sum."""

from collections.abc import Mapping

import numpy as np

from gemsql.enrichment.tokens import Array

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

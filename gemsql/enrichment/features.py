"""Named features, and their weighted sum."""

from collections.abc import Mapping

import numpy as np

from gemsql.enrichment.tokens import Array

Features = dict[str, Array]


def weigh(weights: Mapping[str, float], features: Features) -> Array:
    """Features of the same shape are added first, so that few are broadcast."""
    sums: dict[tuple[int, ...], Array] = {}
    for name, weight in weights.items():
        term = np.float32(weight) * features[name].astype(np.float32, copy=False)
        sums[term.shape] = sums[term.shape] + term if term.shape in sums else term
    return np.asarray(sum(sums.values()))

"""A linear model of a pair alone that imitates the judge. Labels start from it, and it can say what each field adds."""

import numpy as np

from gemsql.matching.compare.features import COSINE_SHARES, Comparison, compare
from gemsql.matching.compare.field_links import align
from gemsql.matching.search.corpus import Corpus
from gemsql.matching.search.tokens import KIND_NAMES
from gemsql.ml.logistic import fit_logistic, sigmoid

SAMPLE_PAIRS, STIFFNESS = 12_000, 0.3
# With nothing to learn from, the log-odds rise this fast with the cosine, and are even here.
SLOPE, EVEN_COSINE = 15.0, 0.45


def imitate(corpus: Corpus, a: np.ndarray, b: np.ndarray, judged: np.ndarray) -> tuple[Comparison, np.ndarray]:
    """What to compare, and the coefficients, from the judge's log-odds of pairs (a, b)."""
    comparison = align(corpus, a[judged > 0], b[judged > 0])
    # Pairs that are far from a match are plentiful and alike, so each kept one stands for several.
    is_far = judged < -5
    chances = np.minimum(SAMPLE_PAIRS / 2 / np.where(is_far, is_far.sum(), (~is_far).sum()), 1)
    kept = np.flatnonzero((corpus.draws[a] + corpus.draws[b]) % 1 < chances)
    features = compare(comparison, corpus.encoded, corpus.encoded, a[kept], b[kept])
    prior = np.zeros(comparison.width + 1)
    prior[comparison.columns(f"{kind}.cosine" for kind in KIND_NAMES)] = SLOPE * COSINE_SHARES
    prior[-1] = -SLOPE * EVEN_COSINE
    weights = chances[kept].max(initial=1) / chances[kept]
    return comparison, fit_logistic(features, sigmoid(judged[kept]), weights, prior, STIFFNESS)

"""The probability that a lookup and an indexed row are one thing, learned from the table itself."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gemsql.matching.compare.features import LINK_WIDTH, Comparison, compare
from gemsql.matching.lookup.lessons import make_lessons
from gemsql.matching.lookup.segments import Segment, nearest
from gemsql.matching.search.encoded import Encoded, encode
from gemsql.matching.search.tokens import Frequencies
from gemsql.ml.perceptron import fit_perceptron, probabilities

# A small table's rows are each used several times, up to the first.
FEWEST_LESSONS, MOST_LESSONS = 2000, 12_000
NEIGHBOURS = 8
_NO_ROWS = np.empty(0, np.int64)


class Scorer(NamedTuple):
    comparison: Comparison
    layers: list[np.ndarray]

    def scores(self, queries: Encoded, rows: Encoded, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return probabilities(self.layers, compare(self.comparison, queries, rows, a, b))


def comparison_for(width: int, reads: tuple[str, ...] | None = None) -> Comparison:
    """Each field is compared with its own kind, as text and as numbers. The last holds a lookup's free text."""
    fields = np.arange(width - 1)
    links = np.zeros((width - 1, LINK_WIDTH), np.int64)
    links[:, 0], links[:, 1], links[:, 2] = fields, fields, 1
    return Comparison(np.arange(width), fields, links, reads=reads)


def fit_scorer(
    segment: Segment, frequencies: Frequencies, order: np.ndarray, clusters_of: Callable[[np.ndarray], np.ndarray]
) -> Scorer:
    """It learns from the first rows of `order`. `clusters_of` finds the duplicates among some rows."""
    sample = np.resize(order, np.clip(len(order), FEWEST_LESSONS, MOST_LESSONS))
    lessons = make_lessons(segment.records(sample), sample)
    queries = encode(lessons.records, frequencies)
    asked, rows, _ = nearest(segment, _NO_ROWS, queries, NEIGHBOURS)
    origins = lessons.origins[asked]

    # Duplicates are sought among the sample's rows and their nearest. Any other row is taken for a stranger.
    near = np.union1d(sample, rows[lessons.is_arrival[asked]])
    entity = -1 - np.arange(len(segment.norms))
    entity[near] = clusters_of(near)
    is_match = (entity[origins] == entity[rows]) & ~lessons.is_nobody[asked]
    kept = ~(lessons.is_arrival[asked] & (origins == rows))

    comparison, (used, places) = comparison_for(queries.records.width), np.unique(rows[kept], return_inverse=True)
    features = compare(comparison, queries, encode(segment.records(used), frequencies), asked[kept], places)
    # Two records with nothing in common are no match, which also gives the least table something to learn.
    features, targets = (
        np.vstack([features, np.zeros((1, comparison.width), np.float32)]),
        np.append(is_match[kept], False),
    )
    return Scorer(comparison._replace(reads=comparison.names), fit_perceptron(features, targets))

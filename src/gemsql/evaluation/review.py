"""What can be said of a join or a clustering without labels."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gemsql.evaluation.differences import Record
from gemsql.matching.deduplication import Deduplication
from gemsql.matching.entities.doubts import doubtful_links, still_open
from gemsql.matching.entities.groups import components
from gemsql.matching.entities.resolution import Links
from gemsql.matching.entities.rules import Decisions
from gemsql.matching.pair_scores import Scored
from gemsql.matching.profile import FieldProfile
from gemsql.matching.whole_tables import Joining
from gemsql.ml.logistic import logit, sigmoid

# A pair that scores between these is worth a person's look.
DOUBTFUL = 0.1, 0.9


@dataclass(frozen=True)
class Sources:
    """The tables under review. The right one's rows are numbered after the left's."""

    names: list[str]
    sizes: list[int]
    shown: Callable[[int], Record]
    profile: Callable[[], Iterable[FieldProfile]]


@dataclass(frozen=True)
class Review:
    """`clusters` and `record_of` are by row. `doubts` are pairs of rows, the least certain first."""

    sources: Sources
    scored: Scored
    record_of: np.ndarray
    clusters: np.ndarray
    doubts: Links
    threshold: float

    @cached_property
    def sizes(self) -> np.ndarray:
        """Of each cluster; 0 for a number that none has."""
        return np.bincount(self.clusters)

    @cached_property
    def is_matched(self) -> np.ndarray:
        return np.asarray(self.sizes[self.clusters] > 1)

    @property
    def matched(self) -> list[int]:
        """Each table's rows that are not alone."""
        return [int(own.sum()) for own in np.split(self.is_matched, np.cumsum(self.sources.sizes)[:-1])]

    @cached_property
    def best_scores(self) -> np.ndarray:
        """Each row's, with any other."""
        corpus = self.scored.corpus
        best = np.full(len(corpus) + 1, -np.inf)
        for ends in corpus.candidates:
            np.maximum.at(best, ends, self.scored.logits)
        if corpus.is_one_table:
            best[:-1][np.bincount(self.record_of + 1, minlength=len(best))[1:] > 1] = np.inf
        return sigmoid(best)[self.record_of]

    def nearest(self, rows: np.ndarray) -> np.ndarray:
        """The row that each of these scores best with, or -1."""
        (a, b), records = self.scored.corpus.candidates, self.record_of[rows]
        near = np.flatnonzero(np.isin(a, records) | np.isin(b, records))
        partners: dict[int, int] = {}
        for pair in near[np.argsort(self.scored.logits[near], kind="stable")]:
            partners |= {a[pair]: b[pair], b[pair]: a[pair]}
        return _first_rows(self.record_of)[np.array([partners.get(record, -1) for record in records], np.int64)]


def review_join(sources: Sources, joining: Joining, decisions: Decisions) -> Review:
    (left, right, scores), scored, (shift, _) = joining.pairs, joining.scored, sources.sizes
    step, count = -1 if joining.swapped else 1, sum(sources.sizes)
    record_of, is_match = np.concatenate(scored.corpus.record_of[::step]), scores >= joining.threshold
    clusters = components(count, left[is_match], right[is_match] + shift)
    a, b = scored.corpus.candidates[::step]
    doubts = _doubtful(Links(a, b, sigmoid(scored.logits)))
    rows = _first_rows(record_of)
    doubts = Links(rows[doubts.a], rows[doubts.b], doubts.scores)
    doubts = doubts.take(still_open(doubts, count, decisions._replace(b=decisions.b + shift)))
    return Review(sources, scored, record_of, clusters, doubts, joining.threshold)


def review_clusters(sources: Sources, found: Deduplication) -> Review:
    resolution, (record_of,) = found.resolution, found.scored.corpus.record_of
    doubts = _doubtful(doubtful_links(resolution))
    return Review(sources, found.scored, record_of, resolution.clusters, doubts, resolution.threshold)


def _doubtful(pairs: Links) -> Links:
    pairs = pairs.take((pairs.scores >= DOUBTFUL[0]) & (pairs.scores <= DOUBTFUL[1]))
    return pairs.take(np.argsort(np.abs(logit(pairs.scores)), kind="stable"))


def _first_rows(record_of: np.ndarray) -> np.ndarray:
    """By record, and then -1 for no record."""
    rows = np.full(record_of.max(initial=-1) + 2, -1)
    rows[record_of[::-1]] = np.arange(len(record_of))[::-1]
    rows[-1] = -1
    return rows

"""From scored pairs of records to entities of rows, under the user's rules.

Decisions come first, then shared merge_on values, then exact copies, then last time's clusters, then scores. Each step
merges only what no rule forbids, so a weaker step can never undo a stronger one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from gemsql.matching.entities.clustering import NEGLIGIBLE, cluster
from gemsql.matching.entities.groups import Groups, components
from gemsql.matching.entities.rules import Reason, Rules, Values
from gemsql.matching.search.pairs import expand_pairs

# Two earlier clusters merge when their score has come this share of the way from the threshold to certainty.
CLEAR_MERGE = 0.8
# An earlier cluster holds together by links of this share of the threshold.
CLEAR_SPLIT = 0.1
# Where rules keep copies of one record apart, this many of them get its links.
LINKED_COPIES = 8


class Links(NamedTuple):
    a: np.ndarray
    b: np.ndarray
    scores: np.ndarray

    def take(self, chosen: np.ndarray) -> Links:
        return Links(self.a[chosen], self.b[chosen], self.scores[chosen])

    @staticmethod
    def concatenate(parts: Sequence[Links]) -> Links:
        return Links(*map(np.concatenate, zip(*parts, strict=True)))

    def best_first(self) -> Links:
        return self.take(np.argsort(-self.scores, kind="stable"))


@dataclass(frozen=True)
class Resolution:
    """Rows go by their place in `order` everywhere but in `clusters`, which has a number from 1 for each row.

    `ruled` has the pairs that a decision or a merge_on value speaks for, and `scored` those that a score does.
    """

    clusters: np.ndarray
    order: np.ndarray
    groups: Groups
    ruled: list[tuple[np.ndarray, np.ndarray, Reason]]
    scored: Links
    threshold: float


def least_score(threshold: float) -> float:
    """A pair that scores less has no bearing on the entities."""
    return min(NEGLIGIBLE, CLEAR_SPLIT * threshold)


def resolve(record_of: np.ndarray, tie_breaks: np.ndarray, pairs: Links, threshold: float, rules: Rules) -> Resolution:
    """`pairs` are of records. A row whose record is -1 says too little for a score, but rules still hold for it."""
    order = np.lexsort((tie_breaks, record_of))
    rules, record_of = _reordered(rules, order), record_of[order]
    pairs = pairs.take(pairs.scores >= least_score(threshold))
    groups = Groups(len(order), rules, threshold + CLEAR_MERGE * (1 - threshold))
    ruled, scored = [(*rules.decisions[:2], Reason.DECISION)], []
    # Where rules leave a choice, rows that were together last time go first.
    turns = [rules.previous, None] if rules.previous is not None else [None]
    firsts, scorable = np.flatnonzero(np.diff(record_of, prepend=-1)), np.flatnonzero(record_of >= 0)
    likeliest = _between(pairs, record_of, firsts).best_first() if rules.merge_on else pairs
    for _ in groups.until_settled():
        for previous, values in product(turns, rules.merge_on):
            ruled += [(a, b, Reason.MERGE_ON) for a, b in _merge_on(groups, values, likeliest, previous, len(order))]
        for previous in turns:
            a, b = _join_equals(groups, scorable, record_of[scorable], previous)
            scored.append(Links(a, b, np.ones(len(a))))
        scored.append(_merge_by_score(groups, pairs, record_of, threshold, rules))

    clusters, roots = np.empty(len(order), np.int64), groups.roots()
    clusters[order] = np.cumsum(roots == np.arange(len(order)))[roots]
    return Resolution(clusters, order, groups, ruled, Links.concatenate(scored), threshold)


def _merge_by_score(groups: Groups, pairs: Links, record_of: np.ndarray, threshold: float, rules: Rules) -> Links:
    """Returns the pairs of rows that it weighed. One row stands for the copies of a record in each group."""
    rows = np.flatnonzero(record_of >= 0)
    rows = np.sort(rows[np.unique(record_of[rows] << 32 | groups.roots()[rows], return_index=True)[1]])
    scored, start = _between(pairs, record_of[rows], np.arange(len(rows))), None
    if rules.previous is not None:
        was = rules.previous[rows]
        kept = scored.take((was[scored.a] == was[scored.b]) & (was[scored.a] >= 0))
        kept = kept.take(kept.scores >= CLEAR_SPLIT * threshold).best_first()
        holds = groups.join(rows[kept.a], rows[kept.b])
        start = components(len(rows), kept.a[holds], kept.b[holds])
    cluster(*scored, len(rows), threshold, (groups, rows), start, exact=rules.forbid_anything)
    return Links(rows[scored.a], rows[scored.b], scored.scores)


def _reordered(rules: Rules, order: np.ndarray) -> Rules:
    """An order that follows from the rows' content settles every tie, so that their own order changes nothing."""
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    a, b, _ = rules.decisions
    return replace(
        rules,
        merge_on=[values._replace(rows=place[values.rows]) for values in rules.merge_on],
        split_on=[values._replace(rows=place[values.rows]) for values in rules.split_on],
        sources=None if rules.sources is None else rules.sources[order],
        decisions=rules.decisions._replace(a=place[a], b=place[b]),
        previous=None if rules.previous is None else rules.previous[order],
    )


def _between(pairs: Links, record_of: np.ndarray, items: np.ndarray) -> Links:
    """The pairs of records as pairs of `items`, whose records are in ascending order."""
    records = max(pairs.b.max(initial=-1), pairs.a.max(initial=-1)) + 1
    a, b, pair = expand_pairs(pairs.a, pairs.b, record_of[items], records, LINKED_COPIES)
    return Links(items[a], items[b], pairs.scores[pair])


def _merge_on(
    groups: Groups, values: Values, likeliest: Links, previous: np.ndarray | None, count: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Where a rule keeps some of the rows with one value apart, the others go with those that they are most like."""
    codes, (a, b, _) = values.by_row(count), likeliest
    shares = (codes[a] == codes[b]) & (codes[a] >= 0)
    if previous is not None:
        shares &= (previous[a] == previous[b]) & (previous[a] >= 0)
    groups.join(a[shares], b[shares])
    yield a[shares], b[shares]
    yield _join_equals(groups, values.rows, values.codes, previous)


def _join_equals(
    groups: Groups, rows: np.ndarray, codes: np.ndarray, previous: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """With `previous`, only rows that were in one cluster. Returns the pairs that it tried."""
    is_shared = np.bincount(codes)[codes] > 1
    if previous is not None:
        is_shared &= previous[rows] >= 0
    rows, codes = rows[is_shared], codes[is_shared]
    if previous is not None:
        codes = np.unique(codes << 32 | previous[rows], return_inverse=True)[1]
    first = np.full(codes.max(initial=-1) + 1, np.iinfo(np.int64).max)
    np.minimum.at(first, codes, rows)
    order = np.lexsort((rows, codes, first[codes]))
    rows, partners = rows[order], groups.join_equals(rows[order], codes[order])
    return partners[partners != rows], rows[partners != rows]

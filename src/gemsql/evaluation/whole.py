"""Measures a clustering or a join's pairs, against labels or against everything that is true."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gemsql.evaluation.differences import Record
from gemsql.evaluation.findings import Mistake
from gemsql.evaluation.measures import WORST_MISTAKES, Evaluation, estimates

type RecordsOf = Callable[[int, int], tuple[Record, Record]]


class Pairs(NamedTuple):
    left: np.ndarray
    right: np.ndarray

    @property
    def keys(self) -> np.ndarray:
        return np.asarray(self.left << 32 | self.right)


def measure_pairs(
    subject: str, pairs: Pairs, scores: np.ndarray, is_match: np.ndarray, records_of: RecordsOf, threshold: float = 0.5
) -> Evaluation:
    """`scores` are 0 for the pairs that were not found."""
    is_found = scores > 0
    wrong, missed = np.flatnonzero(is_found & ~is_match), np.flatnonzero(~is_found & is_match)
    worst = np.append(wrong[np.argsort(-scores[wrong], kind="stable")[:WORST_MISTAKES]], missed[:WORST_MISTAKES])
    mistakes = [
        Mistake(*records_of(pairs.left[n], pairs.right[n]), bool(is_match[n]), float(scores[n]), "") for n in worst
    ]
    counts = int(np.sum(is_found & is_match)), len(wrong), len(missed)
    return _evaluation(subject, threshold, len(scores), counts, mistakes, scores, is_match)


def measure_clusters(subject: str, found: np.ndarray, known: np.ndarray, records_of: RecordsOf) -> Evaluation:
    """Every pair of the rows whose `known` cluster is not -1. The pairs are counted, and never listed."""
    rows = np.flatnonzero(known >= 0)
    found, known = found[rows], known[rows]
    right = _pairs_within(found << 32 | known)
    counts = right, _pairs_within(found) - right, _pairs_within(known) - right
    mistakes = [
        Mistake(*records_of(rows[a], rows[b]), is_match, float(not is_match), "")
        for is_match, groups, parts in ((False, found, known), (True, known, found))
        for a, b in _divided(groups, parts)
    ]
    return _evaluation(subject, 0.5, len(rows) * (len(rows) - 1) // 2, counts, mistakes, np.empty(0), np.empty(0, bool))


def _pairs_within(groups: np.ndarray) -> int:
    sizes = np.unique(groups, return_counts=True)[1]
    return int(np.sum(sizes * (sizes - 1) // 2))


def _divided(groups: np.ndarray, parts: np.ndarray) -> list[tuple[int, int]]:
    """Two rows from different parts of each group that has several, the largest groups first."""
    order = np.lexsort((parts, groups, -np.bincount(groups)[groups]))
    borders = np.flatnonzero((np.diff(groups[order]) == 0) & (np.diff(parts[order]) != 0))
    borders = borders[np.diff(groups[order[borders]], prepend=-1) != 0][:WORST_MISTAKES]
    return list(zip(order[borders].tolist(), order[borders + 1].tolist(), strict=True))


def _evaluation(
    subject: str, threshold: float, pairs: int, counts: tuple[int, int, int], mistakes: list[Mistake],
    scores: np.ndarray, is_match: np.ndarray,
) -> Evaluation:  # fmt: skip
    found, wrong, missed = counts
    precision, recall, f1 = estimates(*counts)
    return Evaluation(
        None, threshold, 0, pairs, found + missed, found, wrong, missed, None, precision, recall, f1, mistakes, scores,
        is_match, subject,
    )  # fmt: skip

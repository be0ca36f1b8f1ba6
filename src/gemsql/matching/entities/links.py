"""The links behind a clustering: those that hold each cluster together, those that a rule cut, and near misses."""

from typing import NamedTuple

import numpy as np

from gemsql.matching.entities.resolution import CLEAR_SPLIT, Resolution
from gemsql.matching.entities.rules import Reason
from gemsql.matching.search.pairs import pair_keys, split_keys

# A near miss scores at least this share of the threshold.
NEAR_MISS = 0.25


class ExplainedLinks(NamedTuple):
    """Pairs of rows, each once."""

    a: np.ndarray
    b: np.ndarray
    scores: np.ndarray
    same_cluster: np.ndarray
    reasons: np.ndarray


def links_of(resolution: Resolution) -> ExplainedLinks:
    scored, roots = resolution.scored, resolution.groups.roots()
    least = resolution.threshold * np.where(roots[scored.a] == roots[scored.b], CLEAR_SPLIT, NEAR_MISS)
    shown = scored.take(scored.scores >= least)
    # The first mention of a pair gives its reason.
    parts = [*resolution.ruled, (shown.a, shown.b, Reason.SCORE)]
    keys, first = np.unique(np.concatenate([pair_keys(a, b) for a, b, _ in parts]), return_index=True)
    reasons = np.concatenate([np.full(len(a), reason, np.int8) for a, _, reason in parts])[first]
    scores = np.zeros(len(keys))
    _, found, at = np.intersect1d(keys, pair_keys(scored.a, scored.b), return_indices=True)
    scores[found] = scored.scores[at]

    a, b = split_keys(keys)
    same_cluster = roots[a] == roots[b]
    reasons[~same_cluster] = resolution.groups.conflicts(a[~same_cluster], b[~same_cluster])
    links = resolution.order[a], resolution.order[b], scores.round(6), same_cluster, reasons
    return ExplainedLinks(*(column[a != b] for column in links))

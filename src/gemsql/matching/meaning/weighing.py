"""A pair's log-odds from its spelling and its meaning together, by a small network that tools/fit_meaning.py fits."""

from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np

from gemsql.matching.compare.features import WHOLE, record_cosines
from gemsql.matching.scoring.standing import Graph, Ranking
from gemsql.ml.logistic import logit, sigmoid
from gemsql.ml.perceptron import probabilities
from gemsql.runtime.kernels import in_chunks

NEIGHBOURS = 10
# Likeness is mostly meaning. A text that is near to many others gives up part of its neighbours' mean.
SPELLING_SHARE, CROWD_SHARE = 0.3, 0.75
# In log-odds for each step of the feature that holds the likeness.
ORDER_BY_LIKENESS = 30
_SPELLED = ("gram.cosine", "word.cosine", "word.conflict", "code.shared", "code.conflict")


class Pairs(NamedTuple):
    """`whole` has the features of `WHOLE`, and `judged` the log-odds by spelling. The others are cosines."""

    graph: Graph
    whole: np.ndarray
    judged: np.ndarray
    meant: np.ndarray
    uncentred: np.ndarray


class Setting(NamedTuple):
    """In a lookup, a row's other suitors are unknown."""

    is_one_table: bool
    is_lookup: bool
    is_multilingual: bool


def features_of(pairs: Pairs, setting: Setting) -> np.ndarray:
    graph, spelled = pairs.graph, record_cosines(pairs.whole)
    likeness = np.clip((1 - SPELLING_SHARE) * pairs.meant + SPELLING_SHARE * spelled, 0, 1).astype(np.float32)
    near, belief = Ranking(graph, likeness, NEIGHBOURS), Ranking(graph, sigmoid(pairs.judged).astype(np.float32))
    listed = np.append(likeness, 0)[near.top]
    crowd = listed.sum(axis=1) / NEIGHBOURS
    counted = [graph.a] if setting.is_lookup else [graph.a, graph.b]
    crowded = CROWD_SHARE * np.mean([crowd[own] for own in counted], axis=0, dtype=np.float32)
    clear = Ranking(graph, likeness - crowded)
    sides = np.zeros((2, 7, len(likeness)), np.float32)
    for side, own in enumerate(counted):
        lead, best = clear.scores - clear.rival_scores(side, slice(None)), clear.leading[own, 0]
        rival, first = belief.rival_scores(side, slice(None)), np.tanh(40 * (clear.scores - best))
        # A lookup's score must not depend on the other lookups.
        usual = np.full(len(own), 0 if setting.is_lookup else listed[np.unique(own), 0].mean())
        sides[side] = 4 * lead, first, 4 * (likeness - crowd[own]), 2 * crowd[own], listed[own, 0], rival, usual
    if setting.is_one_table:
        sides = np.where(sides[0, 0] >= sides[1, 0], sides, sides[::-1])
    elif not setting.is_lookup and np.sum(graph.populations[0]) > np.sum(graph.populations[1]):
        sides = sides[::-1]
    covers = np.sort(pairs.whole[:, WHOLE.columns(["word.covers_a", "word.covers_b"])], axis=1)
    judged = np.clip(pairs.judged, -6, 8) / 4, sigmoid(pairs.judged)
    fixed = np.tile(setting, (len(likeness), 1))
    columns = [3 * clear.scores, 2 * pairs.meant, 2 * pairs.uncentred, spelled, *judged, *sides[0], *sides[1]]
    return np.column_stack([*columns, covers, pairs.whole[:, WHOLE.columns(_SPELLED)], fixed]).astype(np.float32)


def weigh(pairs: Pairs, setting: Setting, askers: np.ndarray | None) -> np.ndarray:
    """`askers` has, for each pair, the record whose candidates are to be ranked.

    The network tells well how sure a record's best few are, and less well than likeness which of several near
    synonyms leads. So a record keeps its log-odds, and they are dealt to its pairs in the order of both together.
    """
    if not len(pairs.judged):
        return pairs.judged
    features, layers = features_of(pairs, setting), shipped_layers()
    logits = logit(np.concatenate(in_chunks(lambda part: probabilities(layers, features[part]), len(features), 16_384)))
    if askers is not None:
        standing = logits + ORDER_BY_LIKENESS * features[:, 0]
        logits[np.lexsort((-standing, askers))] = logits[np.lexsort((-logits, askers))]
    return logits


@cache
def shipped_layers() -> list[np.ndarray]:
    with (resources.files(__package__) / "weights.npz").open("rb") as file:
        return [layer.astype(np.float64) for layer in np.load(file).values()]

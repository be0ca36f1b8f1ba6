"""Where a pair stands: among the other candidates of its two records, and among the pairs of these tables."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gemsql.matching.compare.likely_groups import LikelyGroups, connect
from gemsql.matching.scoring.rivals import room, sharing_of
from gemsql.matching.search.pairs import pair_keys
from gemsql.ml.logistic import sigmoid
from gemsql.runtime.kernels import kernel

LEADERS, NEIGHBOURS = 3, 12
BINS = 64
MOST_LOGIT = 10.0
CHAINED = 0.3

OF_RANKING = (
    *("lead", "close_lead", "rank", "first", "second", "third", "of_first", "mean"),
    *("among_firsts", "among_seconds", "among_matches", "among_decoys"),
    *("usual_first", "usual_second", "usual_third", "spread_of_firsts", "usual_match", "usual_decoy"),
)
OF_BELIEF = ("other_partners", "rival_belief", "room", "matched_share", "second_share", "usual_partners", "candidates")
OF_NEIGHBOURS = ("shared_partners", "split_partners", "shared_neighbours", "best_bridge", "surest_bridge")
OF_GROUPS = ("together", "chained", "smaller", "larger", "belief", "surest", "pairs", "density", "pull", "cohesion")


class Graph(NamedTuple):
    """Candidate pairs among `records` records. `populations` marks each side's records whose pairs are all here."""

    a: np.ndarray
    b: np.ndarray
    records: int
    populations: tuple[np.ndarray, np.ndarray]

    def ends(self, side: int) -> np.ndarray:
        return self.b if side else self.a

    def totals(self, values: np.ndarray | None) -> np.ndarray:
        return np.bincount(self.a, values, self.records) + np.bincount(self.b, values, self.records)


class Ranking:
    """Pairs ordered by one score from 0 to 1. `top` has each record's best pairs, and -1 for none."""

    def __init__(self, graph: Graph, scores: np.ndarray, depth: int = LEADERS) -> None:
        self._graph, self.scores = graph, scores
        self.top = _top_pairs(graph.a, graph.b, scores, graph.records, depth)
        self.leading = np.append(scores, np.float32(0))[self.top[:, :LEADERS]]

    @cached_property
    def means(self) -> np.ndarray:
        return np.asarray(self._graph.totals(self.scores) / np.maximum(self._graph.totals(None), 1))

    def rivals(self, side: int, pairs: np.ndarray) -> np.ndarray:
        """The best other pair of one of the pair's records."""
        own = self._graph.ends(side)[pairs]
        return np.asarray(np.where(self.top[own, 0] == pairs, self.top[own, 1], self.top[own, 0]))

    def rival_scores(self, side: int, pairs: np.ndarray | slice) -> np.ndarray:
        leading = self.leading[self._graph.ends(side)[pairs]]
        return np.where(self.scores[pairs] >= leading[:, 0], leading[:, 1], leading[:, 0])

    def survey(self, side: int, belief: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One side's distributions of scores, and their summary. A decoy is a leading pair that is no match."""
        population = self._graph.populations[side]
        leading, likely = self.leading[population], np.append(belief, 0)[self.top[population, :LEADERS]]
        ones = np.ones(len(leading))
        decoy = (1 - likely) * np.cumprod(np.column_stack([ones, likely[:, :-1]]), axis=1)
        samples = (leading[:, 0], ones), (leading[:, 1], ones), (leading, likely), (leading, decoy)
        shares = np.stack([_cumulative(values.ravel(), weights.ravel()) for values, weights in samples])
        usual = leading.sum(axis=0) / max(len(leading), 1)
        spread = np.sqrt(np.sum((leading[:, 0] - usual[0]) ** 2) / max(len(leading), 1))
        means = [(np.sum(leading * weights) + 0.5) / (weights.sum() + 1) for weights in (likely, decoy)]
        return shares, np.array([*usual, 2 * spread, *means])

    def features(self, side: int, pairs: np.ndarray, survey: tuple[np.ndarray, np.ndarray]) -> list[np.ndarray]:
        """`OF_RANKING`."""
        own, scores = self._graph.ends(side)[pairs], self.scores[pairs]
        leading = self.leading[own].T
        lead = scores - self.rival_scores(side, pairs)
        rank = np.clip((leading - scores) * 100, 0, 1).sum(axis=0) / LEADERS
        place = np.minimum(scores, np.float32(0.9999)) * BINS
        below = place.astype(np.intp)
        shares = survey[0][:, below] + (place - below) * np.diff(survey[0])[:, below]
        relative = scores / (leading[0] + 1e-6)
        return [lead, np.tanh(15 * lead), rank, *leading, relative, self.means[own], *shares, *survey[1]]


class Beliefs:
    """The log-odds of the round before, and what they say of each record."""

    def __init__(self, graph: Graph, logits: np.ndarray) -> None:
        self._graph, self.logits = graph, np.clip(logits, -MOST_LOGIT, MOST_LOGIT).astype(np.float32)
        self.belief = sigmoid(self.logits)
        self.ranking = Ranking(graph, self.logits / (2 * MOST_LOGIT) + np.float32(0.5))
        self._partners, self._candidates = graph.totals(self.belief), graph.totals(None)
        self._leading = np.append(self.belief, 0)[self.ranking.top]
        self._room = room(graph.a, graph.b, self.logits, sharing_of((True, True)))
        self._usual = [self._survey(population) for population in graph.populations]

    def _survey(self, population: np.ndarray) -> list[float]:
        first, second = self._leading[population, :2].sum(axis=0)
        partners = self._partners[population].sum() / (first + 1)
        return [np.sqrt(first / (population.sum() + 1)), np.sqrt(second / (first + 1)), np.log1p(partners) / 2]

    def features(self, side: int, pairs: np.ndarray) -> list[np.ndarray | float]:
        """`OF_BELIEF`."""
        own, belief = self._graph.ends(side)[pairs], self.belief[pairs]
        rival = np.where(belief >= self._leading[own, 0], self._leading[own, 1], self._leading[own, 0])
        others = np.log1p(np.maximum(self._partners[own] - belief, 0))
        return [others, rival, self._room[side][pairs] / 5, *self._usual[side], np.log(self._candidates[own]) / 3]


def among_groups(graph: Graph, groups: LikelyGroups, belief: np.ndarray) -> np.ndarray:
    """`OF_GROUPS` for every pair: what all the pairs between its two groups say."""
    of_a, of_b = groups.labels[graph.a], groups.labels[graph.b]
    is_likely = belief > CHAINED
    chains = connect(graph.a[is_likely], graph.b[is_likely], graph.records)
    link = np.unique(pair_keys(of_a, of_b), return_inverse=True)[1]
    pairs, total, surest = np.bincount(link)[link], np.bincount(link, belief)[link], np.zeros(len(link), np.float32)
    np.maximum.at(surest, link, belief)
    between = Graph(of_a, of_b, graph.records, graph.populations)
    is_inside = of_a == of_b
    outside = between.totals(belief * ~is_inside)
    cohesion = (between.totals(belief * is_inside) + 1) / (between.totals(is_inside) + 1)
    smaller, larger = np.sort([groups.sizes[graph.a], groups.sizes[graph.b]], axis=0)
    columns = [
        *(is_inside, chains[graph.a] == chains[graph.b], np.log(smaller) / 3, np.log(larger) / 3),
        *(total / pairs, surest[link], np.log(pairs) / 3, np.sqrt(pairs / (smaller * np.minimum(larger, NEIGHBOURS)))),
        *(
            total * ~is_inside / (np.minimum(outside[of_a], outside[of_b]) + 0.1),
            np.minimum(cohesion[of_a], cohesion[of_b]),
        ),
    ]
    return np.stack(columns, axis=1, dtype=np.float32)


def among_neighbours(graph: Graph, cosines: Ranking, belief: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """`OF_NEIGHBOURS`: what the records that are near both say. In two tables there are none."""
    return np.asarray(_triangles(graph.a, graph.b, cosines.top, cosines.scores, belief, pairs))


def _cumulative(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share below each bin's edge. One value's worth is spread evenly, and each is spread over two bins."""
    place = np.clip(values * BINS - 0.5, 0, BINS - 1.001)
    below = place.astype(np.intp)
    counts = np.bincount(below, weights * (1 + below - place), BINS) + np.bincount(
        below + 1, weights * (place - below), BINS
    )
    return np.asarray(np.append(0, np.cumsum(counts + 1 / BINS)) / (counts.sum() + 1), np.float32)


@kernel
def _top_pairs(a: np.ndarray, b: np.ndarray, scores: np.ndarray, records: int, depth: int) -> np.ndarray:
    top = np.full((records, depth), -1, np.int32)
    for pair in range(len(a)):
        for record in (a[pair], b[pair]):
            place = depth
            while place and (top[record, place - 1] < 0 or scores[top[record, place - 1]] < scores[pair]):
                if place < depth:
                    top[record, place] = top[record, place - 1]
                place -= 1
            if place < depth:
                top[record, place] = pair
    return top


@kernel
def _triangles(
    a: np.ndarray, b: np.ndarray, top: np.ndarray, cosines: np.ndarray, belief: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    out, of_b = np.zeros((len(pairs), 5), np.float32), np.empty(top.shape[1], np.int64)
    for place, pair in enumerate(pairs):
        total = 1e-3
        for j, other in enumerate(top[b[pair]]):
            of_b[j] = a[other] + b[other] - b[pair] if other >= 0 and other != pair else -1
            total += cosines[other] * (of_b[j] >= 0)
        for own in top[a[pair]]:
            if own < 0 or own == pair:
                continue
            third, total = a[own] + b[own] - a[pair], total + cosines[own]
            for j in range(len(of_b)):
                if of_b[j] == third:
                    other = top[b[pair], j]
                    out[place, 0] += belief[own] * belief[other]
                    out[place, 1] += belief[own] + belief[other] - 2 * belief[own] * belief[other]
                    out[place, 2] += cosines[own] + cosines[other]
                    out[place, 3] = max(out[place, 3], min(cosines[own], cosines[other]))
                    out[place, 4] = max(out[place, 4], min(belief[own], belief[other]))
        out[place, 0], out[place, 1], out[place, 2] = (
            np.log1p(out[place, 0]),
            np.log1p(out[place, 1]),
            out[place, 2] / total,
        )
    return out

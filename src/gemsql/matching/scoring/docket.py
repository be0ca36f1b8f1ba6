"""The candidate pairs that are worth the judge's time, with what is quick to know about each."""

from dataclasses import dataclass

import numpy as np

from gemsql.matching.compare.features import WHOLE, Comparison, compare, record_cosines
from gemsql.matching.scoring.standing import LEADERS, NEIGHBOURS, Graph, Ranking
from gemsql.matching.search.corpus import Corpus
from gemsql.runtime.kernels import gathered
from gemsql.runtime.spill import parked

# Beyond a record's best few, a pair is heard if it has this share of a best pair's cosine.
BEHIND, BEHIND_IN_ONE_TABLE = 0.65, 0.45
PAIRS_AT_ONCE = 4096


@dataclass(frozen=True)
class Docket:
    """`places` are the pairs' among the candidates, and in `compared`, whose first features are those of `WHOLE`.

    `opening` has the log-odds that the first round starts from.
    """

    places: np.ndarray
    graph: Graph
    compared: np.ndarray
    cosines: Ranking
    opening: np.ndarray

    def __len__(self) -> int:
        return len(self.places)

    def whole(self, pairs: np.ndarray | slice) -> np.ndarray:
        return np.asarray(self.compared[self.places[pairs]])

    @staticmethod
    def of(corpus: Corpus, a: np.ndarray, b: np.ndarray, comparison: Comparison = WHOLE) -> Docket:
        def compared(part: slice) -> tuple[np.ndarray, np.ndarray]:
            features = compare(comparison, corpus.encoded, corpus.encoded, a[part], b[part])
            return features, np.minimum(record_cosines(features), 1)

        is_left = np.arange(len(corpus)) < corpus.left_count
        graph = Graph(a, b, len(corpus), (is_left & corpus.is_own, (is_left == corpus.is_one_table) & corpus.is_own))
        whole, cosines = gathered(compared, len(a), PAIRS_AT_ONCE)
        ranking = Ranking(graph, cosines, LEADERS)

        def weigh(part: slice) -> tuple[np.ndarray, np.ndarray]:
            own, first = cosines[part], np.minimum(ranking.leading[a[part], 0], ranking.leading[b[part], 0])
            if corpus.is_one_table:
                return 12 * (own - 0.6), own > BEHIND_IN_ONE_TABLE * first
            rival = (ranking.rival_scores(0, part) + ranking.rival_scores(1, part)) / 2
            return 8 * (own - 0.5) + 12 * np.minimum(own - rival, 0.25), own > BEHIND * first

        opening, is_near = gathered(weigh, len(a), 16 * PAIRS_AT_ONCE)
        is_heard = np.append(is_near, False)
        is_heard[ranking.top] = True
        docket = Docket(np.arange(len(a)), graph, whole, ranking, opening)
        return docket if is_heard[:-1].all() else docket.take(np.flatnonzero(is_heard[:-1]))

    def take(self, pairs: np.ndarray, focus: np.ndarray | bool = True) -> Docket:
        """`focus` marks a fair sample of the records, all of whose pairs are among these."""
        a, b, records, (left, right) = self.graph
        return self._of_graph(pairs, Graph(parked(a[pairs]), parked(b[pairs]), records, (left & focus, right & focus)))

    def apart(self, pairs: np.ndarray, focus: np.ndarray) -> tuple[Docket, np.ndarray]:
        """The same among only those pairs' records, which it also returns."""
        records, ends = np.unique([own[pairs] for own in self.graph[:2]], return_inverse=True)
        left, right = (own[records] & focus[records] for own in self.graph.populations)
        return self._of_graph(pairs, Graph(*ends.reshape(2, -1), len(records), (left, right))), records  # type: ignore[call-arg]

    def _of_graph(self, pairs: np.ndarray, graph: Graph) -> Docket:
        places, cosines, opening = (parked(own[pairs]) for own in (self.places, self.cosines.scores, self.opening))
        return Docket(places, graph, self.compared, Ranking(graph, cosines), opening)

    def neighbours(self, is_one_table: bool) -> Ranking:
        """Only in one table can two records have a neighbour in common."""
        return Ranking(self.graph, self.cosines.scores, NEIGHBOURS) if is_one_table else self.cosines

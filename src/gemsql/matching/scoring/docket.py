"""The candidate pairs that are worth the judge's time, with what is quick to know about each."""

from dataclasses import dataclass

import numpy as np

from gemsql.matching.compare.features import record_cosines, whole_records
from gemsql.matching.scoring.standing import LEADERS, NEIGHBOURS, Graph, Ranking
from gemsql.matching.search.corpus import Corpus

# Beyond a record's best few, a pair is heard if it has this share of a best pair's cosine.
BEHIND, BEHIND_IN_ONE_TABLE = 0.65, 0.45


@dataclass(frozen=True)
class Docket:
    """`places` are the pairs' among the candidates. `opening` has the log-odds that the first round starts from."""

    places: np.ndarray
    graph: Graph
    whole: np.ndarray
    cosines: Ranking
    opening: np.ndarray

    def __len__(self) -> int:
        return len(self.places)

    @staticmethod
    def of(corpus: Corpus, a: np.ndarray, b: np.ndarray) -> Docket:
        is_left = np.arange(len(corpus)) < corpus.left_count
        graph = Graph(a, b, len(corpus), (is_left & corpus.is_own, (is_left == corpus.is_one_table) & corpus.is_own))
        whole = whole_records(corpus.encoded, a, b)
        cosines = np.minimum(record_cosines(whole), 1)
        ranking = Ranking(graph, cosines, NEIGHBOURS if corpus.is_one_table else LEADERS)
        if corpus.is_one_table:
            opening = 12 * (cosines - 0.6)
        else:
            rival_a, rival_b = (ranking.rival_scores(side, slice(None)) for side in (0, 1))
            opening = 8 * (cosines - 0.5) + 12 * np.minimum(cosines - (rival_a + rival_b) / 2, 0.25)
        first = np.minimum(ranking.leading[a, 0], ranking.leading[b, 0])
        is_heard = np.append(cosines > (BEHIND_IN_ONE_TABLE if corpus.is_one_table else BEHIND) * first, False)
        is_heard[ranking.top[:, :LEADERS]] = True
        docket = Docket(np.arange(len(a)), graph, whole, ranking, opening)
        return docket if is_heard[:-1].all() else docket.take(np.flatnonzero(is_heard[:-1]))

    def take(self, pairs: np.ndarray, focus: np.ndarray | bool = True) -> Docket:
        """`focus` marks a fair sample of the records, all of whose pairs are among these."""
        a, b, records, (left, right) = self.graph
        graph = Graph(a[pairs], b[pairs], records, (left & focus, right & focus))
        cosines = Ranking(graph, self.cosines.scores[pairs], self.cosines.top.shape[1])
        return Docket(self.places[pairs], graph, self.whole[pairs], cosines, self.opening[pairs])

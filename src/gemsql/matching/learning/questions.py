"""Chooses the pairs whose labels would teach the most."""

import numpy as np

from gemsql.matching.learning.supervised import Labels, Workbench
from gemsql.matching.search.corpus import Corpus
from gemsql.matching.search.pairs import pair_keys
from gemsql.ml.logistic import sigmoid


class Questions:
    """Asks about the pairs nearest to even, learning from every answer so far."""

    def __init__(self, corpus: Corpus, labels: Labels) -> None:
        self._bench = Workbench(corpus, labels)

    def next(self, labels: Labels, skipped: Labels, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Up to `count` pairs of records, no two with a record in common, and their probabilities."""
        bench = self._bench
        labels = labels.take(np.isin(pair_keys(labels.a, labels.b), bench.keys))
        logits = bench.fit(labels, trees=False).logits
        asked = np.concatenate([pair_keys(done.a, done.b) for done in (labels, skipped)])
        is_open = (bench.focus[bench.a] | bench.focus[bench.b]) & ~np.isin(bench.keys, asked)
        seen = np.zeros(len(bench.corpus), bool)
        seen[labels.a] = seen[labels.b] = True
        # Leans to the class that has fewer answers, and away from records that were already shown.
        lean = np.clip(np.log((np.sum(~labels.is_match) + 2) / (np.sum(labels.is_match) + 2)), -2, 2)
        distance = np.where(is_open, np.abs(logits - lean) + (seen[bench.a] | seen[bench.b]), np.inf)
        nearest = (
            np.argpartition(distance, min(20 * count, len(distance) - 1))[: 20 * count] if len(distance) else asked[:0]
        )
        chosen: list[int] = []
        used: set[int] = set()
        for place in nearest[np.argsort(distance[nearest], kind="stable")]:
            if len(chosen) < count and is_open[place] and used.isdisjoint((bench.a[place], bench.b[place])):
                chosen.append(place)
                used |= {bench.a[place], bench.b[place]}
        return bench.a[chosen], bench.b[chosen], sigmoid(logits[chosen])
